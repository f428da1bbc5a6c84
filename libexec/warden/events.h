/* The warden's events, which the monitor appends to the log. */
#pragma once

#include "lib/base/json.h"
#include "lib/proto/message.h"

/*
 * Masks the secrets in `details`, has the event logged, and releases them. Returns how many
 * milliseconds the cause of such events should now wait, or -1. `err` may be NULL.
 */
int64_t event_log(const char *name, json_t *details, struct error *err);

/* Has an event counted for the alerts, without a line in the log. */
void event_count(const char *kind);

/* Logs that so many events of a kind have found no room, and counts some for the alerts. */
void events_lost(const char *kind, uint64_t count);

/* For an operation whose body is one name. `answer` and `err` may be NULL. */
int monitor_tell(enum operation_number number, const char *name, struct message *answer,
		 struct error *err);
