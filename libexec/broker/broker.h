/*
 * The broker: one for each jail that uses the network, without any privilege. Its listening sockets
 * are in the jail's network namespace, and those that it makes are in the host's.
 */
#pragma once

#include <event2/event.h>
#include <sys/queue.h>

#include "lib/proto/broker.h"

struct broker {
	struct event_base *events;
	struct broker_plan plan;
	struct net_rules rules;
	uint64_t bandwidth;
	int routes; /* for route_is_own() */
	int link;   /* to the credential proxy, or -1 */
};
