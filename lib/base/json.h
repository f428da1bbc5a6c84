/* What we add to jansson. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#define AUTO_JSON __attribute__((cleanup(json_decrefp)))

/* A string for text of any origin, made safe by text_escape(). */
json_t *json_text(const char *text);

/* A number, or null for UNLIMITED. */
json_t *json_quantity(uint64_t number);

/* An object's member, with "" and UNLIMITED standing for one that is absent or null. */
const char *json_get_text(const json_t *object, const char *name);
uint64_t json_get_quantity(const json_t *object, const char *name);

/* Printable ASCII with a last newline: under jansson's `flags`, or as one line. Allocated. */
char *json_format(const json_t *value, size_t flags);
char *json_line(const json_t *value);
