/* Open files. */
#pragma once

#include "libexec/files/files.h"

int handle_fd(const struct fuse_file_info *file);

/* With which to open it. */
int handle_flags(const struct fuse_file_info *file);

/* Takes over a descriptor, or passes on a negative errno. */
int handle_take(const char *path, struct fuse_file_info *file, int fd);

/*
 * The kernel has one cache for a name. So once the host has put another file there, the old one is
 * stale, as on NFS.
 */
int handle_look(const struct fuse_file_info *file, struct stat *status);

/* Its path now. Allocated. */
char *handle_path(const struct fuse_file_info *file);

/* After a rename, or an exchange. */
void handles_move(const char *from, const char *to, bool exchanged);

void handles_fill(struct fuse_operations *operations);
