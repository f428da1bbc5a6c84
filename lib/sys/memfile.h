/* Memory files, in which data passes between our processes. */
#pragma once

#include <sys/types.h>

#include "lib/base/quantity.h"

#define MEMFILE_MAX (64 * MIB)

int memfile_make(const void *data, size_t size);

/* All from `offset` on, with a NUL after it. Allocated. Other processes may read it meanwhile. */
void *memfile_read(int fd, off_t offset, size_t *size);
