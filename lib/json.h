/* What we add to jansson. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "lib/error.h"

#define AUTO_JSON __attribute__((cleanup(json_decrefp)))

/* A string for text of any origin, made safe by text_escape(). */
json_t *json_text(const char *text);

/* A number, or null for UNLIMITED. */
json_t *json_quantity(uint64_t number);

/* As file_number() reads it, or null. */
json_t *json_counter(int dir, const char *file, const char *name);

/* An object's member, with "" and UNLIMITED standing for one that is absent or null. */
const char *json_get_text(const json_t *object, const char *name);
uint64_t json_get_quantity(const json_t *object, const char *name);

bool json_array_has_text(const json_t *array, const char *text);

/* Reads a stored object, and fails unless its "version" is the given one. */
json_t *json_read_versioned(int fd, const char *name, int version, struct error *err);

/* One line of printable ASCII with its newline. Allocated. */
char *json_line(const json_t *value);

/* Prints on stdout, indented, and releases the value. */
void json_print(json_t *value);
