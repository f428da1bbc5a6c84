/* Listing a directory. */
#pragma once

#include "lib/base/string_list.h"

/* Adds the names in a directory, sorted, without "." and "..". */
int dir_list(int dir, const char *path, struct strings *names);
