/* Files that only root can change. */
#pragma once

#include "lib/base/error.h"

/* Fails unless only root can change path, or what it or any link on the way points to. */
int file_check_trusted(const char *path, struct error *err);

/* Reads a regular file that only root can change. */
char *file_read_trusted(const char *path, size_t *length, struct error *err);
