/* The syntax of a configuration file: lines, comments, headers, pairs and lists. */
#pragma once

#include <stddef.h>

#include "lib/alloc.h"
#include "lib/error.h"

#define INI_LINE_MAX ((size_t)64 * 1024)

/* Both get trimmed text without its comment. Returning -1 ends the reading. */
struct ini_sink {
	int (*header)(void *context, const char *text, unsigned line, struct error *err);
	int (*pair)(void *context, const char *key, const char *value, unsigned line,
		    struct error *err);
	void *context;
};

/* Reads a whole file from memory. An error starts with "NAME:LINE: ". */
int ini_read(const char *name, const char *data, size_t length, const struct ini_sink *sink,
	     struct error *err);

/* Splits a value at commas and blanks that are not within quotes, and takes the quotes off. */
int ini_split(const char *value, struct strings *items, struct error *err);

/* The value without the quotes around it, if it has them. Allocated. */
char *ini_unquote(const char *value);
