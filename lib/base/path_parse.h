/* Paths as people write them. */
#pragma once

#include "lib/base/error.h"

/* An absolute path without "." and doubled slashes. Allocated; NULL if it has "..". */
char *path_normalise(const char *text, struct error *err);
