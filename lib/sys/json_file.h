/* Stored JSON. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/json.h"

/* Reads a stored object, and fails unless its "version" is the given one. */
json_t *json_read_versioned(int fd, const char *name, int version, struct error *err);
