/* The syntax of a configuration file: lines, comments, headers, pairs and lists. */
#pragma once

#include <stddef.h>

#include "lib/base/error.h"
#include "lib/base/string_list.h"

#define INI_LINE_MAX ((size_t)64 * 1024)

struct ini_sink {
	/* Both get trimmed text without its comment. */
	int (*header)(void *context, const char *text, unsigned line, struct error *err);
	int (*pair)(void *context, const char *key, const char *value, unsigned line,
		    struct error *err);
	/*
	 * Gets a line, as written, that could not be read or that `pair` refused. Returning 0 skips
	 * that line. A bad header, and bytes that are no line of text, always end the reading.
	 */
	int (*mistake)(void *context, const char *written, const struct error *err);
	void *context;
};

/* Reads a whole file from memory. An error starts with "NAME:LINE: ". */
int ini_read(const char *name, const char *data, size_t length, const struct ini_sink *sink,
	     struct error *err);

/* Splits a value at commas and blanks that are not within quotes, and takes the quotes off. */
int ini_split(const char *value, struct strings *items, struct error *err);

/* The value without the quotes around it, if it has them. Allocated. */
char *ini_unquote(const char *value);
