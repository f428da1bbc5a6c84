/* Which host paths `read`, `write` and `base` may name. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/error.h"

/*
 * Opens a share with O_PATH. Refuses symbolic links, which an agent may have planted, anything but
 * a directory or a regular file, and another name for what share_check_name() refuses.
 */
int share_open(const char *path, bool writable, const char *account, struct error *err);

/*
 * Only opens it that way. NFS may keep root out, so then it tries with the account's ids, unless
 * that is NULL.
 */
int share_reach(const char *path, const char *account);

/* Fails if it is on or holds a filesystem of the kernel's own, such as a chroot's /proc. */
int share_check_kinds(int fd, const char *path, struct error *err);

/* Fails unless the result of opening it that way, which may be -1 and errno, could be shared. */
int share_check_opened(int fd, const char *path, struct error *err);

/* Fails unless `path` is a root filesystem that only root can replace, and that could be shared. */
int base_check(const char *path, bool for_root, struct error *err);

/* A mount of `source`, which is at `path`, with the ids of that user namespace. */
int share_mount(int source, const char *path, uint64_t attributes, int userns, struct error *err);

/* Fails once half of its filesystem's reserve is gone. Until then the agent may delete its files.
 */
int share_check_room(int fd, const char *path, struct error *err);

/* A descriptor by which to measure that filesystem, and which lets the host unmount it. */
int share_gauge(int fd, const char *path, struct error *err);
