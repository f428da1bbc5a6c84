/* The operations that take up room. */
#pragma once

#include "libexec/files/files.h"

static inline bool mode_has_set_id(mode_t mode)
{
	return mode & (S_ISUID | S_ISGID);
}

void making_fill(struct fuse_operations *operations);
