/* A running jail's events, and all that can end one. An idle jail never wakes us. */
#include "libexec/warden/serve.h"

#include <signal.h>
#include <sys/param.h>
#include <time.h>

#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/store/audit.h"
#include "lib/sys/file.h"
#include "lib/sys/freezer.h"
#include "lib/sys/process.h"

/* For a last notice to reach the client before the connection is killed. */
#define FAREWELL_MS 1000
#define FROZEN_CHECK_MS 1000
#define PACE_SHARE 4
#define PACE_BURST_US 250000

void server_end(struct server *server, const char *reason)
{
	if (!server->end)
		server->end = reason;
	event_base_loopbreak(server->events);
}

static struct timeval timeval_of(uint64_t ms)
{
	return (struct timeval){ (time_t)(ms / 1000), (suseconds_t)(ms % 1000 * 1000) };
}

int server_after(struct server *server, uint64_t ms, event_callback_fn callback, void *context)
{
	const struct timeval delay = timeval_of(ms);

	return event_base_once(server->events, -1, EV_TIMEOUT, callback, context, &delay);
}

static int set_timer(struct server *server, event_callback_fn callback, uint64_t ms)
{
	return server_after(server, ms, callback, server);
}

void server_pace(struct server *server)
{
	server->paced = true;
}

/* Between rounds and never for long, so that grants end on time and the admin is heard. */
static void rest(struct server *server)
{
	struct timespec used;

	server->paced = false;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);

	const uint64_t cpu = (uint64_t)used.tv_sec * 1000000 + (uint64_t)used.tv_nsec / 1000,
		       now = clock_us();
	const int64_t earned = (int64_t)(now - server->paced_us) / PACE_SHARE;
	server->credit_us = MIN(server->credit_us + earned - (int64_t)(cpu - server->paced_cpu_us),
				PACE_BURST_US);
	server->paced_cpu_us = cpu;
	server->paced_us = now;

	const int64_t due_us = -server->credit_us * PACE_SHARE;
	server->in_debt = due_us > PACE_BURST_US;
	if (due_us > 0)
		usleep((useconds_t)MIN(due_us, PACE_BURST_US));
}

int server_accept(struct server *server, int listener, int flags)
{
	const int socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC | flags);

	if (socket < 0 && errno != EAGAIN && errno != ECONNABORTED && errno != EINTR)
		server_end(server, "error");
	return socket;
}

void server_catch_up(struct server *server)
{
	channels_report(server, meter_read(server->jail, &server->meter));
	traffic_catch_up(server);
	brokerage_catch_up(server);
	watch_catch_up(server);
}

void server_audit(struct server *server, const char *event, json_t *details)
{
	static const char *const losses[] = { "denials_dropped", "watch_lost" };
	const bool counted = audit(event, server->jail->entry.account, server->jail->entry.id,
				   details, NULL) > 0;

	if ((counted && !text_equal(event, "alert") && !text_equal(event, "notify_failed")) ||
	    text_among(event, losses, COUNT(losses)))
		alerts_count(server, "suppressed");
	/* These two are logged only in part, and counted where they happen. */
	if (!text_equal(event, "denial") && !text_equal(event, "limit"))
		alerts_count(server, event);
}

/* No clock ends a frozen jail: its state would be lost, and the agent could log in again. */
bool server_is_frozen(const struct server *server)
{
	return cgroup_frozen(server->jail->entry.account, server->jail->entry.id) > 0;
}

bool server_linger(struct server *server)
{
	const uint64_t seconds = jail_setting(server->jail, KEY_LINGER);
	const bool waits = json_object_get(server->jail->listing, "audience") && seconds;
	const struct timeval delay = timeval_of(waits ? seconds * 1000 : FROZEN_CHECK_MS);

	return server->attached && (waits || server_is_frozen(server)) &&
	       ((waits && seconds == UNLIMITED) || event_add(server->linger, &delay) == 0);
}

static void on_linger(evutil_socket_t none, short what, void *context)
{
	struct server *server = context;

	(void)none;
	(void)what;
	if (server->session_count == 0 && !(server_is_frozen(server) && server_linger(server)))
		server_end(server, keys[KEY_LINGER].name);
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
	if (!server_is_frozen(server) || set_timer(server, on_max_time, FROZEN_CHECK_MS) < 0)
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

static void on_idle(evutil_socket_t none, short what, void *context)
{
	struct server *server = context;
	const uint64_t allowed = jail_setting(server->jail, KEY_IDLE_TIMEOUT) * 1000;
	const uint64_t now = clock_ms();

	(void)none;
	(void)what;
	if (loopback_was_used(server) || channels_busy(server) || server_is_frozen(server))
		server->active_ms = now;
	if (now - server->active_ms >= allowed)
		expire(server, KEY_IDLE_TIMEOUT);
	else if (set_timer(server, on_idle, allowed - (now - server->active_ms)) < 0)
		server_end(server, "error");
}

int server_watch(struct server *server, int source, short what, event_callback_fn callback)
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
	return server_watch(server, file, EV_READ | EV_ET, on_counter);
}

static int start_timer(struct server *server, enum key_id id, event_callback_fn callback)
{
	const uint64_t seconds = jail_setting(server->jail, id);

	return seconds == UNLIMITED ? 0 : set_timer(server, callback, seconds * 1000);
}

static int start(struct server *server, struct error *err)
{
	const struct jail *jail = server->jail;

	server->events = event_base_new();
	server->active_ms = clock_ms();
	meter_start(jail, &server->meter);
	if (!server->events || !(server->linger = evtimer_new(server->events, on_linger, server)) ||
	    fcntl(jail->control, F_SETFL, O_NONBLOCK) < 0 ||
	    server_watch(server, jail->door, EV_READ, sessions_accept) < 0 ||
	    requests_start(server) < 0 || calls_start(server) < 0 || covers_serve(server) < 0 ||
	    server_watch(server, jail->listener, EV_READ, channels_accept) < 0 ||
	    server_watch(server, jail->control, EV_READ, channels_hear_init) < 0 ||
	    server_watch(server, SIGTERM, EV_SIGNAL, on_terminate) < 0 ||
	    watch_counter(server, CGROUP_JAIL, "memory.events") < 0 ||
	    watch_counter(server, CGROUP_JAIL, "pids.events") < 0 ||
	    watch_counter(server, CGROUP_ACCOUNT, "pids.events.local") < 0 ||
	    watch_counter(server, CGROUP_ALL, "pids.events.local") < 0 ||
	    traffic_start(server) < 0 || watch_start(server) < 0 ||
	    start_timer(server, KEY_MAX_TIME, on_max_time) < 0 ||
	    start_timer(server, KEY_IDLE_TIMEOUT, on_idle) < 0)
		return fail_errno(err, "start serving the jail");
	if (jail_tool(jail))
		return tool_serve(server, err);
	return session_add(server, PARENT_FD, &jail->login) < 0 ? fail_errno(err, "take the login")
								: 0;
}

const char *jail_serve(struct jail *jail)
{
	static struct server server;
	struct error err;

	server.jail = jail;
	jail->caller = -1;
	if (start(&server, &err) < 0) {
		refuse_login(PARENT_FD, &jail->login, err.text);
		return NULL;
	}
	while (!server.end && event_base_loop(server.events, EVLOOP_ONCE) == 0)
		if (server.paced && !server.end)
			rest(&server);
	server_end(&server, "error");

	close_fd(&jail->door);
	brokerage_stop(&server);
	kill(jail->init_pid, SIGKILL);
	traffic_catch_up(&server);
	while (watch_catch_up(&server))
		continue;
	denials_flush(&server);
	requests_end(&server);
	sessions_turn_away(&server);
	if (channels_end(&server,
			 text_equal(server.end, "killed") ? "the admin has ended this jail" : NULL))
		sessions_await_end(&server, FAREWELL_MS);
	notifiers_await(&server);
	return server.attached ? server.end : NULL;
}
