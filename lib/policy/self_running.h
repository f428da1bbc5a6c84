#pragma once

#include <stdbool.h>

/* Whether a file of that name is run or obeyed without being asked for, wherever it lies. */
bool runs_by_itself(const char *path);
