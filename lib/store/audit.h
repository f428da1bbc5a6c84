/*
 * The audit log: one JSON object a line, and the same in the journal. docs/audit.md has the schema.
 */
#pragma once

#include <stdint.h>

#include "lib/base/error.h"
#include "lib/base/json.h"

/* Of the log's disk, what nothing of an agent's may take. */
#define AUDIT_RESERVE ((uint64_t)64 * 1024 * 1024)

enum audit_place { IN_FILE, IN_FILE_OR_JOURNAL };

/* Fails if an agent's event could not be logged there now. */
int audit_check(enum audit_place place, struct error *err);

/*
 * Logs one event, and releases `details`, an object of further fields. `jail` and `details` may be
 * NULL, and so may err when there is nothing left to refuse. Returns 1
 * if, in a flood, it was only counted.
 */
int audit(const char *event, const char *account, const char *jail, json_t *details,
	  struct error *err);
