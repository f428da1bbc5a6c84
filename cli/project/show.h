/* The agent's changes on her terminal, which none of its text can steer. */
#pragma once

#include <jansson.h>

#include "cli/project/trees.h"

/* Prints a patch in colour, with all but tabs and printable characters as \xNN. */
void show_patch(const char *patch, size_t length);

/* A list with an object for each, the alarming ones first. */
json_t *show_describe(const struct project *project, const struct differences *all);

/* One of those, as a line. */
void show_change(const json_t *change);

/* A heading, and a path a line. */
void show_paths(const char *heading, const struct strings *paths);
