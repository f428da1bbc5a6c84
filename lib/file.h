#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "lib/alloc.h"
#include "lib/error.h"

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

/* Replaces path in one step and durably, keeping its owner, mode and label if it exists. */
int file_replace(const char *path, const char *text, mode_t mode, struct error *err);

bool file_exists(const char *path);

/* 1 or 0. For a file whose presence forbids something: a failure to look must not pass for 0. */
int file_look(const char *path, struct error *err);

/* Makes a directory unless it exists. */
int dir_ensure(const char *path, mode_t mode, struct error *err);

/* Adds the names in a directory, sorted, without "." and "..". */
int dir_list(int dir, const char *path, struct strings *names);

/* openat2 with the given RESOLVE_ flags. The descriptor is CLOEXEC. */
int open_resolved(int dir, const char *path, int flags, uint64_t resolve);

/* Opens path, absolute or not, beneath dir and through no symbolic link. */
int open_beneath(int dir, const char *path, int flags);

/* Fails unless only root can change path, or what it or any link on the way points to. */
int file_check_trusted(const char *path, struct error *err);

/* Reads a regular file that only root can change. */
char *file_read_trusted(const char *path, size_t *length, struct error *err);

/* Takes an exclusive lock within ten seconds. Closing the descriptor releases it. */
int file_lock_fd(int fd, const char *name, struct error *err);

/* The same for a file that is made if need be. Returns the descriptor. */
int file_lock(const char *path, struct error *err);

/* The same within two seconds, for a caller that can do without. */
int file_lock_briefly(const char *path);

/* Locks one byte without waiting, until this description of the file is closed. */
bool file_lock_byte(int fd, off_t place);
