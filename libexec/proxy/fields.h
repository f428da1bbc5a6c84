/*
 * The header or trailer fields of an HTTP message. Names are compared in any case, and with _ as -,
 * as the most lenient server does.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define FIELDS_BYTES_MAX 65536
#define FIELDS_MAX 256

struct fields {
	struct field {
		char *name, *value;
	} * item;
	size_t count, bytes;
};

/* Adds a field from the wire. Returns what is wrong with it, or NULL. */
const char *fields_accept(struct fields *fields, const char *name, size_t name_length,
			  const char *value, size_t value_length);

void fields_add(struct fields *fields, const char *name, const char *value);

/* `patterns` has names in lower case, with spaces between. One may end in a *. */
bool field_is(const struct field *field, const char *patterns);

/* The first value, or "". */
const char *fields_get(const struct fields *fields, const char *patterns);
size_t fields_count(const struct fields *fields, const char *patterns);
void fields_drop(struct fields *fields, const char *patterns);
void fields_free(struct fields *fields);
