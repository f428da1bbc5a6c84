/* Whether a file is there. */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"

bool file_exists(const char *path);

/* 1 or 0. For a file whose presence forbids something: a failure to look must not pass for 0. */
int file_look(const char *path, struct error *err);
