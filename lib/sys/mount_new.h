/* Making a filesystem, as a mount that has no place yet. */
#pragma once

#include <stdint.h>

/* A new filesystem. `options` is NAME=VALUE or NAME, separated by spaces. */
int mount_new(const char *type, const char *options, uint64_t attributes);
