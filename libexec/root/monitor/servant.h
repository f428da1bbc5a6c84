/*
 * An unprivileged program that is started when the jail first wants it, and again whenever it has
 * died. It is in the jail's cgroup, so that its time and its sockets' memory are the jail's.
 */
#pragma once

#include "lib/proto/helper.h"
#include "lib/proto/message.h"

struct servant {
	const char *path, *end_event;
	int (*equip)(struct error *err);
	void (*hear)(const struct message *news);
	void (*forget)(void); /* after each end */
	struct helper process;
	/* The rest is servant.c's own. */
	struct wakeup *readable, *wanted[3];
	size_t wanted_count;
	uint64_t started_ms;
	bool failing;
};

/* It is wanted once the source is readable. That may be -1. */
void servant_start_on(struct servant *servant, int source);

/* That it has gone is no failure here, since its last words may still be there to read. */
int servant_tell(const struct servant *servant, const struct message *message, struct error *err);

int servant_hear(struct servant *servant, int wait_ms, struct error *err);

/* Has it make its last reports, and exit. */
void servant_stop(struct servant *servant);

/* Resets its connections. New ones wait for the next. A `reason` is logged. */
void servant_kill(struct servant *servant, const char *reason);
