/* Replacing a file in one step. */
#pragma once

#include <sys/types.h>

#include "lib/base/error.h"

/* Replaces path in one step and durably, keeping its owner, mode and label if it exists. */
int file_replace(const char *path, const char *text, mode_t mode, struct error *err);

/* It is no error if the file is gone already. */
int file_remove(const char *path, struct error *err);
