/*
 * Patterns of paths. In a name, * stands for any characters and ? for one byte. The name ** stands
 * for any number of directories. Patterns and paths are absolute and normal. Pure.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/string_list.h"

#define PATTERN_NAMES_MAX 60

/* Whether it has at most PATTERN_NAMES_MAX names, as all of these need. */
bool pattern_fits(const char *pattern);

bool pattern_is_plain(const char *pattern);

/* The length of its start, in whole names, that has no wildcard. */
size_t pattern_stem(const char *pattern);

/*
 * How far the pattern has come at that path: 0 if nothing at or beneath the path can match. Beneath
 * two paths with the same result, the same names match.
 */
uint64_t pattern_progress(const char *pattern, const char *path);

/* Whether the path matches, or lies beneath one that does. */
bool pattern_covers(const char *pattern, const char *path);

/* Whether some entry of that directory could match. */
bool pattern_ends_in(const char *pattern, const char *dir);

/* Adds the patterns that cover beneath `to` what this one covers beneath `from`. */
void pattern_move(const char *pattern, const char *from, const char *to, struct strings *moved);
