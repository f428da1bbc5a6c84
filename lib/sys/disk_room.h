/* How much of a filesystem a jail may still fill. The rest, its reserve, is the host's. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/quantity.h"

#define DISK_BYTES_PER_INODE (16 * KIB)

/* The free bytes beyond the reserve, or the inodes' worth if that is less. May be negative. */
int64_t disk_room(int fd);

/* Fails once half of the reserve is gone. Until then the agent is let in, to delete its files. */
int disk_check(int fd, const char *path, struct error *err);
