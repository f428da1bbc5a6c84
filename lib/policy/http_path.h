/*
 * The path of an HTTP request, and patterns of paths. Pure.
 *
 * A path is sent on as it came, and servers differ in what they decode. So it is read in each way
 * that a server might. A rule that allows must match every reading, and one that restricts, any.
 */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"
#include "lib/base/string_list.h"

#define HTTP_TARGET_MAX 8192

enum reading {
	READING_PLAIN,	 /* split at slashes, and then decoded once */
	READING_DECODED, /* decoded to the end, and then split at slashes and backslashes */
	READING_CUT,	 /* the same, up to a ? or #, and each name up to a ; */
	READINGS,
};

struct http_path {
	struct strings names[READINGS];
	bool scoped; /* its one encoded slash is that of a package such as @acme%2Fapp */
};

/* Decodes once, in place, and returns whether anything changed. %00 becomes another control. */
bool http_decode(char *text);

/* Reads `length` bytes, which have no query. Fails for a path with . or .. in any reading. */
int http_path_read(const char *text, size_t length, struct http_path *path, struct error *err);

void http_path_free(struct http_path *path);

#define AUTO_HTTP_PATH __attribute__((cleanup(http_path_free)))

/* In a pattern, * stands for any part of a name, and the name ** for any number of names. */
int http_pattern_check(const char *pattern, struct error *err);

/* Whether the path matches, however it is read. */
bool http_path_within(const struct http_path *path, const char *pattern);

/* Whether it matches in some reading, in any case of its letters. */
bool http_path_touches(const struct http_path *path, const char *pattern);
