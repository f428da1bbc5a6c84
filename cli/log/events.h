/* Reading the audit log back. */
#pragma once

#include <stdbool.h>
#include <time.h>

#include "lib/base/error.h"
#include "lib/base/json.h"

#define RECENT_BYTES (16L * 1024 * 1024)

struct reading {
	/*
	 * It returns false to stop. A line that is no event, as after a full disk, is passed over.
	 */
	bool (*each)(json_t *event, void *context);
	void *context;
	const char *needle;   /* only lines that hold this are worth parsing; may be NULL */
	long last_bytes;      /* 0 for all, rotated files too */
	bool follow;	      /* and then wait for more, across rotations */
	time_t since;	      /* older events are passed over, and older files are not opened */
	bool (*at_end)(void); /* of what there is so far; false stops. May be NULL */
};

/* Oldest first. */
int events_read(const struct reading *reading, struct error *err);

time_t event_time(const json_t *event);
json_t *event_format_time(time_t moment);

/* A span back from now, or a moment in UTC. NULL leaves *moment alone. */
int event_parse_moment(const char *text, time_t *moment, struct error *err);

/* What a command has in common with its exit, and with no other. Allocated. */
char *event_channel(const json_t *event);
