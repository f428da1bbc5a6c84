/*
 * Passes messages between each jailsh and the init, and logs commands on the way. Both are below
 * us: their sockets never block us, and a message out of turn ends the channel or the jail.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/base/escape.h"
#include "lib/store/audit.h"
#include "lib/store/audit_budget.h"
#include "lib/store/forced_commands.h"
#include "lib/sys/memfile.h"
#include "lib/sys/process.h"
#include "libexec/warden/serve.h"

#define LIMIT_LOG_EVERY_MS 10000

enum stage { NEW, WANTS_PTY, HAS_PTY, RUNNING };

struct channel {
	LIST_ENTRY(channel) link;
	struct server *server;
	struct event *readable;
	uint64_t id;
	int socket; /* -1 once jailsh has gone */
	enum stage stage;
	bool terminal, slowed;
	char *recording;
	limit_set told;
	uint64_t started_us;
	struct lap lap;
};

static void hang_up(struct channel *channel)
{
	if (channel->readable)
		event_free(channel->readable);
	channel->readable = NULL;
	close_fd(&channel->socket);
}

static void drop(struct channel *channel)
{
	hang_up(channel);
	LIST_REMOVE(channel, link);
	channel->server->channel_count--;
	channel->server->active_ms = clock_ms();
	if (jail_tool(channel->server->jail))
		server_end(channel->server, "tool_ended");
	free(channel->recording);
	free(channel);
}

static int log_event(const struct channel *channel, const char *event, json_t *details,
		     struct error *err)
{
	const struct jail_entry *jail = &channel->server->jail->entry;

	json_object_set_new(details, "channel", json_integer((json_int_t)channel->id));
	return audit(event, jail->account, jail->id, details, err);
}

static void refuse(struct channel *channel, const char *reason)
{
	log_event(channel, "refusal", json_pack("{so}", "reason", json_text(reason)), NULL);
	message_send_text(channel->socket, MSG_REFUSED, 0, reason);
	drop(channel);
}

static void tell_limits(struct channel *channel, limit_set hit)
{
	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		if (hit & ~channel->told & LIMIT_BIT(id)) {
			AUTO_FREE char *notice = limit_notice(channel->server->jail, id);

			message_send_text(channel->socket, MSG_NOTICE, 0, notice);
		}
	}
	channel->told |= hit;
}

static void tell_denial(const struct channel *channel)
{
	AUTO_FREE char *hint = denials_hint(channel->server, channel->started_us);

	if (hint)
		message_send_text(channel->socket, MSG_NOTICE, 0, hint);
}

void channels_tell(const struct server *server, const char *notice)
{
	const struct channel *channel;

	LIST_FOREACH(channel, &server->channels, link)
		if (channel->stage == RUNNING)
			message_send_text(channel->socket, MSG_NOTICE, 0, notice);
}

static void log_limits(struct server *server, limit_set hit)
{
	const uint64_t now = clock_ms();

	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		uint64_t *logged = &server->limit_logged_ms[id];

		if (!(hit & LIMIT_BIT(id)))
			continue;

		const char *name = id == HOST_MEMORY ? "host_memory"
				   : id == HOST_DISK ? "host_disk"
						     : keys[id].name;
		denial_keep(server, "limit", name, "reached");
		alerts_count(server, "limit");
		if (*logged && now - *logged < LIMIT_LOG_EVERY_MS)
			continue;
		*logged = now;
		server_audit(server, "limit", json_pack("{ss}", "limit", name));
	}
}

void channels_report(struct server *server, limit_set hit)
{
	struct channel *channel;

	log_limits(server, hit);
	LIST_FOREACH(channel, &server->channels, link)
		if (channel->stage == RUNNING)
			tell_limits(channel, hit);
}

static void finish(struct channel *channel, const struct outcome *outcome)
{
	const struct message exited = { .type = MSG_EXITED, .outcome = *outcome };
	const int status = (int)outcome->status;
	const bool killed = WIFSIGNALED(status);

	log_event(channel, "exit",
		  json_pack("{si sI sI sI}", killed ? "signal" : "status",
			    killed ? WTERMSIG(status) : WEXITSTATUS(status), "duration_ms",
			    (json_int_t)(clock_ms() - channel->lap.started_ms), "cpu_us",
			    (json_int_t)outcome->cpu_us, "peak_rss", (json_int_t)outcome->peak_rss),
		  NULL);
	message_send(channel->socket, &exited);
	drop(channel);
}

static int pass_down(const struct channel *channel, struct message *message, struct error *err)
{
	message->channel = channel->id;
	if (message_send(channel->server->jail->control, message) < 0)
		return fail_errno(err, "reach the jail's init");
	return 0;
}

/* Nothing runs that has not been logged. */
static int run(struct channel *channel, struct message *message, struct error *err)
{
	const struct command *command = &message->command;

	if (forced_commands_check(&channel->server->forced_commands, command->start,
				  MIN(command->length, COMMAND_LOG_MAX), err) < 0)
		return -1;

	AUTO_FREE char *text = text_escape(command->start, MIN(command->length, COMMAND_LOG_MAX));
	channel->terminal = command->terminal;
	channel->started_us = clock_us();
	lap_start(channel->server->jail, &channel->lap);
	if (log_event(channel, "command",
		      json_pack("{ss? sI sb ss*}", "command", command->interactive ? NULL : text,
				"bytes", (json_int_t)command->length, "terminal", channel->terminal,
				"recording", channel->recording),
		      err) < 0)
		return -1;
	alerts_count(channel->server, "command");
	if (pass_down(channel, message, err) < 0)
		return -1;
	if (channel->slowed)
		message_send_text(channel->socket, MSG_NOTICE, 0,
				  "this command had to wait, since commands come faster than the "
				  "audit log takes them");
	channel->stage = RUNNING;
	disks_watch(channel->server);
	return 0;
}

static int start_recording(struct channel *channel, struct error *err)
{
	const struct jail *jail = channel->server->jail;

	if (!jail_setting(jail, KEY_RECORD))
		return 0;

	AUTO_CLOSE int file = recording_open(jail, channel->id, &channel->recording, err);
	AUTO_CLOSE int secrets = strings_pack(concealed());
	if (file >= 0 &&
	    (secrets < 0 ||
	     message_send(channel->socket,
			  &(struct message){ .type = MSG_RECORD, .fds = { file, secrets } }) < 0))
		return fail_errno(err, "answer jailsh");
	return file < 0 ? -1 : 0;
}

/* All that jailsh can have root do. */
static int obey(struct channel *channel, struct message *message, struct error *err)
{
	const enum stage stage = channel->stage;
	struct error ignored;

	channel->server->active_ms = clock_ms();
	if (message->type == MSG_WANT_PTY && stage == NEW) {
		channel->stage = WANTS_PTY;
		return start_recording(channel, err) < 0 ? -1 : pass_down(channel, message, err);
	}
	if (message->type == MSG_OVERFLOW && stage == NEW) {
		log_limits(channel->server, LIMIT_BIT(KEY_MAX_OUTPUT));
		return message_send_bare(channel->socket, MSG_OK) < 0
			       ? fail_errno(err, "answer jailsh")
			       : 0;
	}
	if (message->type == MSG_RUN && (stage == NEW || stage == HAS_PTY))
		return run(channel, message, err);
	if (message->type == MSG_SIGNAL && stage == RUNNING)
		pass_down(channel, message, &ignored);
	else if (message->type != MSG_ACTIVE || stage != RUNNING)
		return fail(err, "jailsh spoke out of turn");
	return 0;
}

static void hear_again(evutil_socket_t none, short what, void *context)
{
	const struct server *server = context;
	const struct channel *channel;

	(void)none;
	(void)what;
	LIST_FOREACH(channel, &server->channels, link)
		if (channel->readable)
			event_add(channel->readable, NULL);
}

/* No command goes unlogged, so while the account's commands are over their budget, it waits. */
static bool must_wait(struct channel *channel)
{
	struct server *server = channel->server;
	const uint64_t ms = channel->stage == RUNNING
				    ? 0
				    : budget_wait_ms(server->jail->entry.account, "command");

	if (!ms || server_after(server, ms, hear_again, server) < 0)
		return false;
	event_del(channel->readable);
	if (!channel->slowed) {
		channel->slowed = true;
		alerts_count(server, "suppressed");
	}
	return true;
}

static void hear_jailsh(evutil_socket_t socket, short what, void *context)
{
	struct channel *channel = context;

	if (must_wait(channel))
		return;

	AUTO_MESSAGE struct message message = { 0 };
	const int got = message_receive(socket, &message);
	struct error err;

	(void)what;
	if (got < 0 && errno == EAGAIN)
		return;
	if (got < 0 && errno == EMFILE)
		fail_errno(&err, "take the command's descriptors");
	else if (got < 0)
		fail_errno(&err, "understand jailsh, which may be of another version");
	else if (got > 0 && obey(channel, &message, &err) == 0)
		return;

	if (channel->stage == RUNNING) {
		/* jailsh was killed, and stood for the command. Its exit is still to be logged. */
		pass_down(channel, &(struct message){ .type = MSG_SIGNAL, .signal = SIGKILL },
			  &err);
		hang_up(channel);
	} else if (got == 0) {
		drop(channel);
	} else {
		refuse(channel, err.text);
	}
}

static struct channel *add(struct server *server, int socket)
{
	struct channel *channel = xcalloc(1, sizeof(*channel));

	channel->server = server;
	channel->id = ++server->last_channel;
	channel->socket = socket;
	channel->readable =
		event_new(server->events, socket, EV_READ | EV_PERSIST, hear_jailsh, channel);
	LIST_INSERT_HEAD(&server->channels, channel, link);
	server->channel_count++;
	return channel;
}

static int start_hearing(const struct channel *channel, struct error *err)
{
	if (!channel->readable || event_add(channel->readable, NULL) < 0)
		return fail_errno(err, "take the channel");
	return 0;
}

void channels_adopt(struct server *server, int socket, struct message *message)
{
	struct channel *channel = add(server, fcntl(socket, F_DUPFD_CLOEXEC, 0));
	struct error err;

	if (start_hearing(channel, &err) < 0 || run(channel, message, &err) < 0)
		refuse(channel, err.text);
}

static int admit(const struct server *server, int socket, struct error *err)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (server->channel_count > CHANNELS_MAX)
		return fail(err, "the jail already has its most channels");
	if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
		return fail_errno(err, "learn whom jailsh runs as");
	if (!server->attached || peer.uid != server->jail->account.uid)
		return fail(err, "jailsh does not run as the jail's account");
	return 0;
}

void channels_accept(evutil_socket_t listener, short what, void *context)
{
	struct server *server = context;
	const int socket = server_accept(server, listener, SOCK_NONBLOCK);
	struct error err;

	(void)what;
	if (socket < 0)
		return;

	struct channel *channel = add(server, socket);
	if (admit(server, socket, &err) < 0 || start_hearing(channel, &err) < 0)
		refuse(channel, err.text);
}

static struct channel *find(const struct server *server, uint64_t id)
{
	struct channel *channel;

	LIST_FOREACH(channel, &server->channels, link)
		if (channel->id == id)
			break;
	return channel;
}

static void pass_up(struct channel *channel, const struct message *message)
{
	struct server *server = channel->server;

	if (message->type == MSG_PTY && channel->stage == WANTS_PTY) {
		channel->stage = HAS_PTY;
		if (message_send(channel->socket, message) < 0)
			drop(channel);
		return;
	}
	/* The kernel's own notification may be late, and the agent should hear before the exit. */
	server_catch_up(server);
	if (message->type == MSG_EXITED && channel->stage == RUNNING) {
		const limit_set hit =
			lap_finish(server->jail, &channel->lap, message->outcome.status);

		log_limits(server, hit);
		tell_limits(channel, hit);
		if (message->outcome.status && !jail_tool(server->jail))
			tell_denial(channel);
		finish(channel, &message->outcome);
	} else if (message->type == MSG_REFUSED) {
		refuse(channel, message->text.text);
	} else {
		server_end(server, "error");
	}
}

void channels_hear_init(evutil_socket_t control, short what, void *context)
{
	struct server *server = context;
	AUTO_MESSAGE struct message message = { 0 };
	const int got = message_receive(control, &message);

	(void)what;
	if (got > 0) {
		struct channel *channel = find(server, message.channel);

		if (channel)
			pass_up(channel, &message);
	} else if (got == 0 || errno != EAGAIN) {
		channels_report(server, meter_read(server->jail, &server->meter));
		server_end(server, "init_died");
	}
}

bool channels_busy(const struct server *server)
{
	const struct channel *channel;

	LIST_FOREACH(channel, &server->channels, link)
		if (channel->stage == RUNNING && !channel->terminal)
			return true;
	return false;
}

unsigned channels_end(struct server *server, const char *notice)
{
	const unsigned count = server->channel_count;

	for (struct channel *next, *channel = LIST_FIRST(&server->channels); channel;
	     channel = next) {
		next = LIST_NEXT(channel, link);
		if (channel->stage != RUNNING) {
			drop(channel);
			continue;
		}
		if (notice)
			message_send_text(channel->socket, MSG_NOTICE, 0, notice);
		finish(channel, &(struct outcome){ .status = SIGKILL });
	}
	return count;
}
