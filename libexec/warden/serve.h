/* A running jail: what serve.c (its lifetime), sessions.c and channels.c share. */
#pragma once

#include <event2/event.h>
#include <sys/queue.h>

#include "libexec/warden/meter.h"

struct channel;
struct session;

struct server {
	struct jail *jail;
	struct event_base *events;
	struct event *linger;
	LIST_HEAD(, session) sessions;
	unsigned session_count;
	LIST_HEAD(, channel) channels;
	unsigned channel_count;
	uint64_t last_channel;
	struct meter meter;
	uint64_t limit_logged_ms[KEY_COUNT];
	uint64_t active_ms;
	uint64_t loopback_bytes;
	bool attached;	 /* some login has gone through */
	const char *end; /* why the jail ends */
};

void server_end(struct server *server, const char *reason);

/* For when the last login leaves. Returns whether the jail waits for another. */
bool server_linger(struct server *server);

/* Takes over the socket to pam_agentjail, and tells it that the jail is ready. */
int session_add(struct server *server, int socket, const struct login *login);

/* The callback for the jail's door. */
void sessions_accept(evutil_socket_t door, short what, void *server);

/* Gives the connections a while to close by themselves. */
void sessions_await_end(const struct server *server, int most_ms);

/* Callbacks for the vestibule's socket and for the init's. */
void channels_accept(evutil_socket_t listener, short what, void *server);
void channels_hear_init(evutil_socket_t control, short what, void *server);

/* Logs each limit, and tells every running command of it once. */
void channels_report(struct server *server, limit_set hit);

/* Whether a command without a terminal is running. */
bool channels_busy(const struct server *server);

/* Ends every command as killed, after a notice unless that is NULL. Returns how many there were. */
unsigned channels_end(struct server *server, const char *notice);
