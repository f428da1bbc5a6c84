/* The audit log: one JSON object a line. docs/audit.md has the schema. */
#pragma once

#include "lib/json.h"

/* Fails if an event could not be written now. */
int audit_check(struct error *err);

/*
 * Appends one event, and releases `details`, an object of further fields. `jail` and `details` may
 * be NULL. A failure also goes to syslog; err may be NULL when there is nothing left to refuse.
 */
int audit(const char *event, const char *account, const char *jail, json_t *details,
	  struct error *err);

/* The time now in UTC, as RFC 3339 with milliseconds. */
json_t *audit_time(void);
