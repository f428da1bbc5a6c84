/* JSON for the admin's reports. */
#pragma once

#include "lib/base/json.h"

/* As file_number() reads it, or null. */
json_t *json_counter(int dir, const char *file, const char *name);

/* Prints on stdout, indented, and releases the value. */
void json_print(json_t *value);
