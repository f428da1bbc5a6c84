/*
 * The kernel's part of a jail's network. Every address is routed to the jail's loopback, where a
 * sk_lookup program hands a connection to the broker's listener, or refuses it and leaves a note.
 * Nothing can leave the namespace either way: it has no other device.
 */
#pragma once

#include "lib/policy/net_rule.h"
#include "libexec/warden/ring.h"

struct gate {
	int link;
	struct ring notes;
	int sockets; /* the map that holds the listener; -1 while nothing passes */
	int ports;   /* the map that holds the gate_table, likewise */
};

#define GATE_INIT                                                                                  \
	{                                                                                          \
		.link = -1, .sockets = -1, .ports = -1                                             \
	}

/* The notes that can wait to be taken. Further refusals leave none. */
#define NOTES_MAX 1024

struct gate_note {
	struct address address;
	uint32_t port;
	uint32_t protocol;
};

/* Puts the gate on the network namespace. Without a listener, it refuses everything. */
int gate_attach(struct gate *gate, int namespace, const struct net_rules *rules);

/* Makes the maps through which connections can pass, for the next program that is loaded. */
int gate_add_listener(struct gate *gate, int listener);

/* Replaces the program by one for these rules, in one step. */
int gate_follow(struct gate *gate, const struct net_rules *rules);
