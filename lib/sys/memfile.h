/* Memory files, in which data passes between our processes. */
#pragma once

#include <sys/types.h>

#include "lib/base/alloc.h"

int memfile_make(const void *data, size_t size);

/* Appends strings, each with its NUL. The list ends with NULL, and may be NULL. */
int strings_write(int fd, char *const *strings);

/* A memory file of such strings. */
int strings_pack(const struct strings *strings);

/* Adds the strings, each with its NUL, that a memory file holds from `offset` on. */
int strings_read(int fd, off_t offset, struct strings *strings);
