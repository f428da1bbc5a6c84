/* A running jail: what serve.c (the login and the jail's lifetime) and channels.c share. */
#pragma once

#include <event2/event.h>
#include <sys/queue.h>

#include "libexec/warden/meter.h"

struct channel;

struct server {
	struct jail *jail;
	struct event_base *events;
	LIST_HEAD(, channel) channels;
	unsigned channel_count;
	uint64_t last_channel;
	struct meter meter;
	uint64_t limit_logged_ms[KEY_COUNT];
	uint64_t active_ms;
	uint64_t loopback_bytes;
	bool attached;
	const char *end; /* why the jail ends */
};

void server_end(struct server *server, const char *reason);

/* Callbacks for the vestibule's socket and for the init's. */
void channels_accept(evutil_socket_t listener, short what, void *server);
void channels_hear_init(evutil_socket_t control, short what, void *server);

/* Logs each limit, and tells every running command of it once. */
void channels_report(struct server *server, limit_set hit);

/* Whether a command without a terminal is running. */
bool channels_busy(const struct server *server);

/* Ends every command as killed, after a notice unless that is NULL. Returns how many there were. */
unsigned channels_end(struct server *server, const char *notice);
