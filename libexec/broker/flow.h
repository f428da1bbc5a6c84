/* One direction of a relayed connection. Its bytes stay in the kernel. */
#pragma once

#include "libexec/broker/broker.h"

enum direction { OUTWARD, INWARD, DIRECTIONS };

enum flow_end {
	FLOW_CLOSED,	  /* the sender has finished */
	FLOW_SENDER_LOST, /* all that it sent has been passed on */
	FLOW_RECEIVER_LOST,
};

struct flow {
	const struct broker *broker;
	enum direction direction;
	int from, to;
	void (*ended)(struct flow *flow, enum flow_end end);
	void *context;
	uint64_t bytes;
	uint64_t most; /* what comes after this many bytes is dropped */
	bool finished;
	/* The rest is flow.c's own. */
	struct event *event;
	short awaited;
	int pipe[2];	 /* only while it holds something */
	size_t held;	 /* in the pipe */
	size_t reserved; /* of the bandwidth */
};

/* flow->ended is called from the event loop, and may free the flow after flow_stop(). */
int flow_start(struct flow *flow);

/* Safe on a zeroed flow. */
void flow_stop(struct flow *flow);
