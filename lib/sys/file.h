#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "lib/base/error.h"

/* No file that we read whole is larger. */
#define FILE_MAX ((size_t)1024 * 1024)

/* All that is left in fd, allocated and NUL-terminated. NULL on failure; EFBIG above FILE_MAX. */
char *file_read_fd(int fd, size_t *length);
char *file_read(int dir, const char *path);

/* A number from a kernel file: the whole file, or with `name` the line "NAME NUMBER". */
int file_number(int dir, const char *path, const char *name, uint64_t *number);

int file_write_fd(int fd, const void *data, size_t length);

/* Writes to a file that exists, such as a kernel setting. */
int file_write(int dir, const char *path, const char *text);

/* Makes a directory unless it exists. */
int dir_ensure(const char *path, mode_t mode, struct error *err);

/* openat2 with the given RESOLVE_ flags. The descriptor is CLOEXEC. */
int open_resolved(int dir, const char *path, int flags, uint64_t resolve);

/* Opens path, absolute or not, beneath dir and through no symbolic link. */
int open_beneath(int dir, const char *path, int flags);
