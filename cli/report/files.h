/* What has changed in a workspace and in writable shares, by the files' own times. */
#pragma once

#include <jansson.h>

#include "lib/base/error.h"

/*
 * Adds "files" to the report, each with its "path", "last", "change" and "runs_by_itself", and
 * "files_incomplete" with the places that could not be searched whole. Times are in seconds.
 */
int files_report(const char *name, double since, double until, json_t *report, struct error *err);
