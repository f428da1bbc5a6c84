/* Making the outer half of a connection: to the checked addresses in turn, or through the proxy. */
#pragma once

#include "libexec/broker/lookup.h"

struct dial {
	const struct broker *broker;
	struct net_event *target; /* its name, address and port; the outcome is noted there too */
	/* Takes over the socket. It is -1 after a refusal or an error. */
	void (*done)(void *context, int socket);
	void *context;
	bool forwards; /* the socket leads to the proxy itself, which takes one request on it */
	/* The rest is dial.c's own. */
	struct waiter waiter;
	struct answer answer, checked; /* what is dialled, and what the name resolved to */
	size_t next;
	bool proxied;
	int socket;
	size_t seen; /* of the proxy's reply */
	struct event *event;
};

/* dial->done is called once, which may be before this returns. */
void dial_start(struct dial *dial);

/* The target as HTTP names it, without the port. Allocated. */
char *dial_host(const struct dial *dial);

/* Safe at any time after dial_start(). */
void dial_stop(struct dial *dial);

/* Whether the rules still allow each address that a name may have led, or may yet lead, to. */
bool dial_is_still_allowed(const struct dial *dial, bool connected);
