/* Whether a file is there. */
#pragma once

#include <errno.h>
#include <stdbool.h>

#include "lib/base/error.h"

bool file_exists(const char *path);

/* Whether an open that follows no link has failed with this errno because nothing is there. */
static inline bool means_absent(int problem)
{
	return problem == ENOENT || problem == ENOTDIR || problem == ELOOP;
}

/* 1 or 0. For a file whose presence forbids something: a failure to look must not pass for 0. */
int file_look(const char *path, struct error *err);
