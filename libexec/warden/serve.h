/* A running jail: what serve.c, which has its lifetime, shares with the parts that it runs. */
#pragma once

#include <event2/event.h>
#include <sys/queue.h>

#include "lib/policy/why.h"
#include "lib/proto/watch.h"
#include "libexec/warden/meter.h"

struct channel;
struct session;

struct denials {
	struct denial {
		const char *kind, *reason;
		char what[NET_NAME_MAX + 8];
		uint64_t count, unlogged, last_us;
	} recent[DENIALS_MAX]; /* the newest is last */
	size_t count;
	uint64_t total;
	uint64_t logged, dropped; /* in this window of time */
	bool in_window;
};

struct brokerage {
	pid_t pid; /* 0 while there is no broker */
	int socket;
	int root;
	struct event *readable, *wanted[2];
	uint64_t started_ms, refreshed_ms;
	unsigned unanswered;
	bool failing;
};

struct server {
	struct jail *jail;
	struct event_base *events;
	struct event *linger, *disk_timer;
	LIST_HEAD(, session) sessions;
	unsigned session_count;
	LIST_HEAD(, channel) channels;
	unsigned channel_count;
	uint64_t last_channel;
	struct meter meter;
	struct denials denials;
	struct brokerage brokerage;
	LIST_HEAD(, client) clients;
	SLIST_HEAD(, granted) grants;
	LIST_HEAD(, petition) petitions;
	LIST_HEAD(, notifier) notifiers;
	unsigned client_count, notifier_count, run_count;
	struct strings forced_commands; /* as sshd had them at the last login */
	json_t *learned;
	uint64_t connection_count, watch_lost[WATCH_KINDS];
	uint64_t limit_logged_ms[KEY_COUNT];
	uint64_t paced_cpu_us, paced_us;
	int64_t credit_us;
	bool paced;
	bool in_debt; /* one rest was not enough, so requests wait for the next */
	uint64_t active_ms;
	uint64_t loopback_bytes;
	bool attached;	 /* some login has gone through */
	const char *end; /* why the jail ends */
};

void server_end(struct server *server, const char *reason);

/* Calls back once, after that many milliseconds. */
int server_after(struct server *server, uint64_t ms, event_callback_fn callback, void *context);

/* For as long as the process lasts. */
int server_watch(struct server *server, int source, short what, event_callback_fn callback);

/* accept4, with further flags. A failure that would last ends the jail. */
int server_accept(struct server *server, int listener, int flags);

/* Takes in all that the kernel and the broker have to report by now. */
void server_catch_up(struct server *server);

/*
 * For after what the agent can repeat at will. We are outside its limits, so this holds us to a
 * quarter of a core, by sleeping. Only the agent's own jail waits for that.
 */
void server_pace(struct server *server);

/* Logs an event of this jail, counts it for the alerts, and releases `details`. */
void server_audit(struct server *server, const char *event, json_t *details);

bool server_is_frozen(const struct server *server);

/* For when the last login leaves. Returns whether the jail waits for another. */
bool server_linger(struct server *server);

/* Takes over the socket to pam_agentjail, and tells it that the jail is ready. */
int session_add(struct server *server, int socket, const struct login *login);

/* The callback for the jail's door. */
void sessions_accept(evutil_socket_t door, short what, void *server);

/* For a jail that is ending: tells the logins that are not in yet, and the log. */
void sessions_turn_away(const struct server *server);

/* Gives the connections a while to close by themselves. */
void sessions_await_end(const struct server *server, int most_ms);

/* Callbacks for the vestibule's socket and for the init's. */
void channels_accept(evutil_socket_t listener, short what, void *server);
void channels_hear_init(evutil_socket_t control, short what, void *server);

/* Has `socket` stand for jailsh, in a channel that runs this. The jail ends with that channel. */
void channels_adopt(struct server *server, int socket, struct message *run);

/* Gives every running command a line on stderr. */
void channels_tell(const struct server *server, const char *notice);

/* Logs each limit, and tells every running command of it once. */
void channels_report(struct server *server, limit_set hit);

/* Whether a command without a terminal is running. */
bool channels_busy(const struct server *server);

/* Ends every command as killed, after a notice unless that is NULL. Returns how many there were. */
unsigned channels_end(struct server *server, const char *notice);

/* denials.c: `kind` and `reason` are static. Releases `details`, which may be NULL. */
void denial_note(struct server *server, const char *kind, const char *what, const char *reason,
		 json_t *details);

/* denials.c: only for `why`, where the denial has an event of its own. */
void denial_keep(struct server *server, const char *kind, const char *what, const char *reason);

/* denials.c: all that are kept, each with its explanation. */
json_t *denials_describe(const struct server *server);

/* denials.c: a line on the newest denial since then, or NULL. Allocated. */
char *denials_hint(const struct server *server, uint64_t since_us);

/* denials.c: logs what has only been counted so far. */
void denials_flush(struct server *server);

/* brokerage.c: has the broker started by the first use of the network. */
void brokerage_start(struct server *server);
void brokerage_stop(struct server *server);

/* brokerage.c: returns once the broker has the jail's present rules, or is dead. */
void brokerage_follow(struct server *server);

/* brokerage.c and traffic.c: take in what the broker and the gate have reported by now. */
void brokerage_catch_up(struct server *server);
void traffic_catch_up(struct server *server);

/* traffic.c */
int traffic_start(struct server *server);
json_t *traffic_usage(const struct server *server);
void traffic_denied(struct server *server, const struct net_event *event);
void traffic_ended(struct server *server, const struct net_event *event);

/* deputation.c. Taking a call returns false for one that is not the deputy's to make. */
int deputation_start(struct server *server);
bool deputation_take(struct server *server, const struct seccomp_notif *call);

/* covers.c */
int covers_serve(struct server *server);
void covers_fail(struct server *server, const struct error *cause);

/* disks.c: watches the free space from now on, for as long as the jail has processes. */
void disks_watch(struct server *server);

/* disks.c: whether there is room for an fallocate with that mode and length. */
bool disks_admit(struct server *server, uint64_t mode, uint64_t length);

/* calls.c */
int calls_start(struct server *server);

/* requests.c: serves the jail's socket, and a connection to it that is made already. */
int requests_start(struct server *server);
void client_add(struct server *server, int socket);

/* requests.c: for a jail that is ending, logs the end of each request and grant. */
void requests_end(struct server *server);

/* requests.c: answers on that socket. */
void requests_hear_admin(struct server *server, int socket, struct request *request);

/* tool_jail.c: runs the jail's one command. */
int tool_serve(struct server *server, struct error *err);

/* notify.c: tells the `notify` program, if there is one. `details` stays the caller's. */
void notify(struct server *server, const char *event, json_t *details);
void notifiers_await(struct server *server);

/* learn.c */
void learn(struct server *server, const char *kind, const char *subject);
void learn_missing(struct server *server, const char *path);
void learn_connection(struct server *server, const struct net_event *event);

/* alerts.c: for each event of a kind that a rule can name. */
void alerts_count(struct server *server, const char *kind);

/* watch.c. Catching up returns whether there may be more. */
int watch_start(struct server *server);
bool watch_catch_up(struct server *server);
