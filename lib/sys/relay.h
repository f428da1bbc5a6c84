/* Copies bytes one way between two descriptors, without blocking in either. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

#define FLOW_BUFFER 65536

/* A flow owns both descriptors, and closes both when either side is finished. */
struct flow {
	int from, to;
	bool outward; /* from the jail */
	/* If set, it sees what has been read, and returns how much of it may pass. */
	size_t (*tap)(void *context, const struct flow *flow, size_t length);
	void *context;
	size_t start, end;
	char buffer[FLOW_BUFFER];
};

/* What the flow waits for next. The descriptor is -1 once it has ended. */
struct pollfd flow_interest(const struct flow *flow);

/* Does what the flow was waiting to do. Returns the number of bytes that it read. */
size_t flow_step(struct flow *flow);

/* Passes on what an outward flow's source already holds, waiting only for the destination. */
void flow_drain(struct flow *flow);

void flow_close(struct flow *flow);
