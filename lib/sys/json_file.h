/* JSON from files, and to stdout. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/json.h"

/* As file_number() reads it, or null. */
json_t *json_counter(int dir, const char *file, const char *name);

/* Reads a stored object, and fails unless its "version" is the given one. */
json_t *json_read_versioned(int fd, const char *name, int version, struct error *err);

/* Prints on stdout, indented, and releases the value. */
void json_print(json_t *value);
