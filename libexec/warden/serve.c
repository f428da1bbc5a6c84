/* The login's side of a running jail, and all that can end one. An idle jail never wakes us. */
#include "libexec/warden/serve.h"

#include <poll.h>
#include <signal.h>

#include "lib/audit.h"
#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/process.h"
#include "lib/quantity.h"
#include "lib/text.h"

/* For a last notice to reach the client before the connection is killed. */
#define FAREWELL_MS 1000

void server_end(struct server *server, const char *reason)
{
	if (!server->end)
		server->end = reason;
	event_base_loopbreak(server->events);
}

static int attach(struct server *server, struct error *err)
{
	const struct jail *jail = server->jail;

	if (audit("login", jail->entry.account, jail->entry.id,
		  json_pack("{so so ss}", "service", json_text(jail->login.service), "source",
			    json_text(jail->login.source), "profile",
			    policy_value(&jail->policy, KEY_PROFILE)->text),
		  err) < 0)
		return -1;
	server->attached = true;
	return message_send_bare(PARENT_FD, MSG_OK) < 0 ? fail_errno(err, "answer sshd") : 0;
}

static int let_in(const struct jail *jail, pid_t child, struct error *err)
{
	AUTO_MESSAGE struct message entry = {
		.type = MSG_ENTRY,
		.fds = { -1, -1, -1, -1 },
		.fd_count = ENTRY_FDS,
	};
	int *fds = entry.fds, lifeline[2];

	if ((fds[ENTRY_NETWORK] = init_namespace(jail, "net", err)) < 0 ||
	    (fds[ENTRY_VESTIBULE] = vestibule_open(jail, child, err)) < 0)
		return -1;
	fds[ENTRY_CGROUP] =
		openat(jail->cgroups[CGROUP_JAIL], "cgroup.procs", O_WRONLY | O_CLOEXEC);
	if (fds[ENTRY_CGROUP] < 0 || pipe2(lifeline, O_CLOEXEC) < 0)
		return fail_errno(err, "prepare the connection's entry");
	/* Our end stays open until we die, which is its whole purpose. */
	fds[ENTRY_LIFELINE] = lifeline[0];
	return message_send(PARENT_FD, &entry) < 0 ? fail_errno(err, "answer sshd") : 0;
}

static void hear_module(evutil_socket_t socket, short what, void *context)
{
	struct server *server = context;
	AUTO_MESSAGE struct message message = { 0 };
	struct error err;
	int result;

	(void)what;
	if (message_receive(socket, &message) <= 0) {
		server_end(server, "logout");
		return;
	}
	if (message.type == MSG_ATTACH && !server->attached)
		result = attach(server, &err);
	else if (message.type == MSG_ENTER && server->attached)
		result = let_in(server->jail, message.pid, &err);
	else
		result = fail(&err, "%s",
			      message.type == MSG_REFUSED ? message.text.text
							  : "pam_agentjail spoke out of turn");
	if (result < 0) {
		audit_refusal(server->jail, err.text);
		message_send_text(socket, MSG_REFUSED, 0, err.text);
		server_end(server, "refused");
	}
}

static void on_terminate(evutil_socket_t number, short what, void *server)
{
	(void)number;
	(void)what;
	server_end(server, "killed");
}

static void on_counter(evutil_socket_t file, short what, void *context)
{
	struct server *server = context;

	(void)file;
	(void)what;
	channels_report(server, meter_read(server->jail, &server->meter));
}

static void expire(struct server *server, enum key_id id)
{
	channels_report(server, LIMIT_BIT(id));
	server_end(server, keys[id].name);
}

static void on_max_time(evutil_socket_t none, short what, void *server)
{
	(void)none;
	(void)what;
	expire(server, KEY_MAX_TIME);
}

/* Forwards pass neither jailsh nor us, but show on the jail's loopback. */
static bool loopback_was_used(struct server *server)
{
	AUTO_FREE char *path = xformat("/proc/%d/net/dev", server->jail->init_pid);
	AUTO_FREE char *table = file_read(AT_FDCWD, path);
	const char *row = table ? strstr(table, " lo:") : NULL;
	const uint64_t before = server->loopback_bytes;

	if (row)
		server->loopback_bytes = strtoull(row + strlen(" lo:"), NULL, 10);
	return server->loopback_bytes != before;
}

static int set_timer(struct server *server, event_callback_fn callback, uint64_t ms)
{
	const struct timeval delay = { (time_t)(ms / 1000), (suseconds_t)(ms % 1000 * 1000) };

	return event_base_once(server->events, -1, EV_TIMEOUT, callback, server, &delay);
}

static void on_idle(evutil_socket_t none, short what, void *context)
{
	struct server *server = context;
	const uint64_t allowed = jail_setting(server->jail, KEY_IDLE_TIMEOUT) * 1000;
	const uint64_t now = clock_ms();

	(void)none;
	(void)what;
	if (loopback_was_used(server) || channels_busy(server))
		server->active_ms = now;
	if (now - server->active_ms >= allowed)
		expire(server, KEY_IDLE_TIMEOUT);
	else if (set_timer(server, on_idle, allowed - (now - server->active_ms)) < 0)
		server_end(server, "error");
}

/* These events last as long as the process. */
static int watch(struct server *server, int source, short what, event_callback_fn callback)
{
	struct event *event =
		event_new(server->events, source, (short)(what | EV_PERSIST), callback, server);

	return event ? event_add(event, NULL) : -1;
}

/* A counter file is always readable, and signals a change only as an edge. */
static int watch_counter(struct server *server, enum cgroup_level level, const char *name)
{
	const int file = openat(server->jail->cgroups[level], name, O_RDONLY | O_CLOEXEC);

	if (file < 0)
		return errno == ENOENT ? 0 : -1;
	return watch(server, file, EV_READ | EV_ET, on_counter);
}

static int start_timer(struct server *server, enum key_id id, event_callback_fn callback)
{
	const uint64_t seconds = jail_setting(server->jail, id);

	return seconds == UNLIMITED ? 0 : set_timer(server, callback, seconds * 1000);
}

static int start(struct server *server)
{
	const struct jail *jail = server->jail;

	server->events = event_base_new();
	server->active_ms = clock_ms();
	meter_start(jail, &server->meter);
	if (!server->events || fcntl(jail->control, F_SETFL, O_NONBLOCK) < 0 ||
	    watch(server, PARENT_FD, EV_READ, hear_module) < 0 ||
	    watch(server, jail->listener, EV_READ, channels_accept) < 0 ||
	    watch(server, jail->control, EV_READ, channels_hear_init) < 0 ||
	    watch(server, SIGTERM, EV_SIGNAL, on_terminate) < 0 ||
	    watch_counter(server, CGROUP_JAIL, "memory.events") < 0 ||
	    watch_counter(server, CGROUP_JAIL, "pids.events") < 0 ||
	    watch_counter(server, CGROUP_ACCOUNT, "pids.events.local") < 0 ||
	    watch_counter(server, CGROUP_ALL, "pids.events.local") < 0 ||
	    start_timer(server, KEY_MAX_TIME, on_max_time) < 0 ||
	    start_timer(server, KEY_IDLE_TIMEOUT, on_idle) < 0)
		return -1;
	return message_send_bare(PARENT_FD, MSG_OK);
}

const char *jail_serve(struct jail *jail)
{
	static struct server server;
	struct pollfd connection = { .fd = PARENT_FD, .events = POLLRDHUP };
	struct error err;

	server.jail = jail;
	if (start(&server) < 0) {
		fail_errno(&err, "start serving the jail");
		audit_refusal(jail, err.text);
		message_send_text(PARENT_FD, MSG_REFUSED, 0, err.text);
		return NULL;
	}
	event_base_dispatch(server.events);
	server_end(&server, "error");

	kill(jail->init_pid, SIGKILL);
	if (channels_end(&server,
			 text_equal(server.end, "killed") ? "the admin has ended this jail" : NULL))
		poll(&connection, 1, FAREWELL_MS);
	return server.attached ? server.end : NULL;
}
