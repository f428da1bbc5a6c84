/* Lists of strings in memory files. */
#pragma once

#include <sys/types.h>

#include "lib/base/string_list.h"

/* Appends strings, each with its NUL. The list ends with NULL, and may be NULL. */
int strings_write(int fd, char *const *strings);

/* A memory file of such strings. */
int strings_pack(const struct strings *strings);

/* Adds the strings, each with its NUL, that a memory file holds from `offset` on. */
int strings_read(int fd, off_t offset, struct strings *strings);
