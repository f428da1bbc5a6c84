/*
 * What a jail has of the host, and in which state the host was then. A refit compares this with the
 * host as it is now. It is JSON in a memory file, and has these members:
 *
 *   shares    for each path: "write", the "stamp", and the ids of its "mounts" in the jail
 *   files     for each copy or link: the host's stamp, and with a root inside, the copy's own
 *   trees     for each system directory: its stamp
 *   trust     with credentials: the "authority", the proxy's "identity", and the bundle's "stamp"
 *   writable  the files, as "DEVICE:INODE", beneath which Landlock lets the jail write
 */
#pragma once

#include <sys/stat.h>

#include "lib/sys/mount_table.h"
#include "libexec/root/build/jail.h"

/* One of those members. */
json_t *fitted_part(struct jail *jail, const char *name);

/* "DEVICE:INODE". Allocated. */
char *fitted_identity(const struct stat *status);

/* Which file the host has at that path, and what is mounted within. "" if none. Allocated. */
char *fitted_stamp(const struct mount_table *host, const char *path, const char *account);

/* Notes a share before it is mounted, and then each mount of it. */
void fitted_note_share(struct jail *jail, const struct value *share, const char *stamp);
void fitted_note_mount(struct jail *jail, const char *path, int mount);

/* For a new jail: notes the mounts that the shares have become in the init's namespace. */
int fitted_finish(struct jail *jail, struct error *err);

int fitted_save(const struct jail *jail, struct error *err);
int fitted_load(struct jail *jail, struct error *err);
