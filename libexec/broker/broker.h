/*
 * The broker: one for each jail that uses the network, without any privilege. Its listening sockets
 * are in the jail's network namespace, and those that it makes are in the host's.
 */
#pragma once

#include <event2/event.h>
#include <sys/queue.h>

#include "lib/jail_network.h"
#include "lib/message.h"
#include "lib/net_judge.h"

#define ADDRESSES_MAX 8

struct broker {
	struct event_base *events;
	struct broker_plan plan;
	struct net_rules rules;
	uint64_t bandwidth;
	int routes; /* for route_is_own() */
};

/* main.c: logs a refusal or a finished connection, through the warden. */
void broker_tell(enum message_type type, const struct net_event *event);

/* isolate.c: leaves root, the host's files and all but a few system calls behind. */
int isolate(const struct broker_plan *plan, int root, struct error *err);

/* lookup.c: names to addresses, by the host's resolver. */
#define ANSWER_NOT_ASKED 1 /* too many lookups are under way */

struct answer {
	int problem; /* that, getaddrinfo's, or 0 */
	size_t count;
	struct address addresses[ADDRESSES_MAX];
};

struct waiter {
	LIST_ENTRY(waiter) link;
	bool waiting;
	void (*done)(void *context, const struct answer *answer);
	void *context;
};

int lookups_start(const struct broker *broker);

/* Calls waiter->done once, which may be before it returns. */
void lookup(const char *name, struct waiter *waiter);
void lookup_cancel(struct waiter *waiter);

/* Has later answers for the name start with the address that has worked. */
void lookup_prefer(const char *name, const struct address *address);

/* Takes out the addresses that the rules refuse. Returns why if none is left, and which was first.
 */
enum net_verdict answer_sift(const struct broker *broker, struct answer *answer, uint16_t port,
			     struct address *refused);

/* names.c: which name each of the jail's addresses stands for. */
int names_open(int names, int gate);

/* Returns the name's place, which it is given if need be, or -1 if all are in use. */
int names_admit(const struct broker *broker, const char *name);

/* "" for a place that no name has. */
const char *names_use(unsigned index);

/* Has the kernel's gate follow new rules. */
void names_review(const struct broker *broker);

/* The table also has the jail's totals, for `list`. */
void names_count_bytes(unsigned direction, size_t bytes);

/* resolver.c: answers the jail's DNS queries. */
int resolver_start(const struct broker *broker, int socket);

/* connection.c: takes the jail's connections. */
int connections_start(const struct broker *broker, int listener);

/* Resets those that the rules no longer allow, or all. */
void connections_review(bool all);
