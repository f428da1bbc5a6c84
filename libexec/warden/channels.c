#include "libexec/warden/channels.h"

#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/wait.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/quote.h"
#include "lib/proto/launch.h"
#include "lib/sys/process.h"
#include "lib/sys/strings_file.h"
#include "libexec/warden/denials.h"
#include "libexec/warden/events.h"
#include "libexec/warden/grants.h"
#include "libexec/warden/hints.h"
#include "libexec/warden/monitor.h"
#include "libexec/warden/restart.h"

enum stage { NEW, WANTS_PTY, HAS_PTY, RUNNING };

struct channel {
	LIST_ENTRY(channel) link;
	struct wakeup *readable;
	uint64_t id;
	int socket; /* -1 once jailsh has gone */
	int launch; /* a tool's command, or -1 */
	enum stage stage;
	bool terminal, slowed, sudo;
	char *recording;
	limit_set told;
	uint64_t started_us;
	struct lap lap;
};

static struct channels_setup setup;
static LIST_HEAD(, channel) channels;
static unsigned count;
static uint64_t last_id, active_ms;
static uint64_t resume_ms; /* when the log takes commands again */
static struct strings forced_commands;
static struct wakeup *from_init;
static char *login_news;

/* Only sudo can send descriptors of the agent's choosing. */
static void interrupt_sleeps_if(bool sudo, bool on)
{
	if (sudo)
		interrupt_sleeps(on);
}

static void hang_up(struct channel *channel)
{
	loop_cancel(&channel->readable);
	interrupt_sleeps_if(channel->sudo, true);
	close_fd(&channel->socket);
	interrupt_sleeps_if(channel->sudo, false);
}

static void drop(struct channel *channel)
{
	hang_up(channel);
	LIST_REMOVE(channel, link);
	count--;
	active_ms = clock_ms();
	if (channel->launch >= 0)
		monitor_tell(OP_END, "tool_ended", NULL, NULL);
	free(channel->recording);
	free(channel);
}

static int64_t log_event(const struct channel *channel, const char *event, json_t *details,
			 struct error *err)
{
	json_object_set_new(details, "channel", json_integer((json_int_t)channel->id));
	return event_log(event, details, err);
}

static void refuse(struct channel *channel, const char *reason)
{
	log_event(channel, "refusal", json_pack("{so}", "reason", json_text(reason)), NULL);
	message_send_text(channel->socket, MSG_REFUSED, 0, reason);
	drop(channel);
}

static void tell_limits(struct channel *channel, limit_set hit)
{
	for (enum key_id id = 0; id < LIMIT_KEYS; id++) {
		if (hit & ~channel->told & LIMIT_BIT(id)) {
			AUTO_FREE char *notice = limit_notice(id);

			if (!hints_was_told(notice, channel->started_us))
				message_send_text(channel->socket, MSG_NOTICE, 0, notice);
		}
	}
	channel->told |= hit;
}

void channels_tell(const char *notice)
{
	const struct channel *channel;

	LIST_FOREACH(channel, &channels, link)
		if (channel->stage == RUNNING && !channel->sudo)
			message_send_text(channel->socket, MSG_NOTICE, 0, notice);
}

void channels_report(limit_set hit)
{
	struct channel *channel;

	limits_log(hit);
	LIST_FOREACH(channel, &channels, link)
		if (channel->stage == RUNNING && !channel->sudo)
			tell_limits(channel, hit);
}

static void finish(struct channel *channel, const struct outcome *outcome)
{
	const int status = (int)outcome->status;
	const bool killed = WIFSIGNALED(status);

	log_event(channel, "exit",
		  json_pack("{si sI sI sI}", killed ? "signal" : "status",
			    killed ? WTERMSIG(status) : WEXITSTATUS(status), "duration_ms",
			    (json_int_t)(clock_ms() - channel->lap.started_ms), "cpu_us",
			    (json_int_t)outcome->cpu_us, "peak_rss", (json_int_t)outcome->peak_rss),
		  NULL);
	/* If the end of a grant has killed it, the monitor has said so by now. */
	if (killed)
		setup.hear_monitor();
	message_send(channel->socket, &(struct message){ .type = MSG_EXITED, .outcome = *outcome });
	drop(channel);
}

static int pass_down(const struct channel *channel, struct message *message, struct error *err)
{
	message->channel = channel->id;
	return message_send(setup.init, message) < 0 ? fail_errno(err, "reach the jail's init") : 0;
}

/* Nothing runs that has not been logged. */
static int run(struct channel *channel, struct message *message, struct error *err)
{
	struct command *command = &message->command;
	const size_t length = MIN(command->length, COMMAND_LOG_MAX);
	AUTO_FREE char *text = text_escape(command->start, length);

	if (!channel->sudo &&
	    forced_commands_check(&forced_commands, command->start, length, err) < 0)
		return -1;
	setup.prepare_for_command();
	command->sudo = channel->sudo;
	channel->terminal = command->terminal;
	channel->started_us = clock_us();
	lap_start(&channel->lap);

	const int64_t wait_ms = log_event(
		channel, "command",
		json_pack("{ss? sI sb ss* so*}", "command", command->interactive ? NULL : text,
			  "bytes", (json_int_t)command->length, "terminal", channel->terminal,
			  "recording", channel->recording, "sudo",
			  channel->sudo ? json_true() : NULL),
		err);
	if (wait_ms < 0 || pass_down(channel, message, err) < 0)
		return -1;
	resume_ms = clock_ms() + (uint64_t)wait_ms;
	if (channel->slowed)
		message_send_text(channel->socket, MSG_NOTICE, 0,
				  "this command had to wait, since commands come faster than the "
				  "audit log takes them");
	if (login_news)
		message_send_text(channel->socket, MSG_NOTICE, 0, login_news);
	free(login_news);
	login_news = NULL;
	channel->stage = RUNNING;
	return 0;
}

/* The builder has packed the command. The caller brings only the pipes. */
static int run_tool(struct channel *channel, const struct message *pipes, struct error *err)
{
	struct message order = { .type = MSG_RUN,
				 .fds = { pipes->fds[0], pipes->fds[1], pipes->fds[2],
					  channel->launch } };
	AUTO_STRINGS struct strings words = { 0 };
	AUTO_FREE char *command = xstrdup("");

	if (strings_read(channel->launch, sizeof(struct launch_header), &words) < 0)
		return fail_errno(err, "read the tool's command");
	for (size_t i = 0; i < words.count; i++) {
		AUTO_FREE char *word = text_shell_word(words.item[i]);

		xappend(&command, "%s%s", i ? " " : "", word);
	}
	order.command.length = (uint32_t)strlen(command);
	memcpy(order.command.start, command, strnlen(command, sizeof(order.command.start)));
	return run(channel, &order, err);
}

static int start_recording(struct channel *channel, struct error *err)
{
	AUTO_MESSAGE struct message file = { 0 };

	/* What sudo's terminal shows is in the recording of the one that it runs on. */
	if (!access_limit(grants_access(), KEY_RECORD) || channel->sudo)
		return 0;
	if (monitor_ask(OP_RECORD, &channel->id, sizeof(channel->id), &file, err) < 0)
		return -1;
	channel->recording = xstrdup(file.answer.text);
	if (message_send(channel->socket,
			 &(struct message){ .type = MSG_RECORD,
					    .fds = { file.fds[0], setup.secrets } }) < 0)
		return fail_errno(err, "answer jailsh");
	return 0;
}

static void log_transfer(const struct channel *channel, const struct transfer *transfer)
{
	static const char *const acts[TRANSFER_ACTS] = { "upload", "download", "remove", "rename" };

	log_event(channel, "transfer",
		  json_pack("{ss so so*}", "act", acts[(unsigned)transfer->act % TRANSFER_ACTS],
			    "path", json_text(transfer->path), "to",
			    transfer->to[0] ? json_text(transfer->to) : NULL),
		  NULL);
}

/* All that jailsh can have us do. */
static int obey(struct channel *channel, struct message *message, struct error *err)
{
	const enum stage stage = channel->stage;
	struct error ignored;

	active_ms = clock_ms();
	if (channel->launch >= 0)
		return message->type == MSG_TOOL_PIPES && stage == NEW
			       ? run_tool(channel, message, err)
			       : fail(err, "the tool's caller spoke out of turn");
	if (message->type == MSG_WANT_PTY && stage == NEW) {
		channel->stage = WANTS_PTY;
		return start_recording(channel, err) < 0 ? -1 : pass_down(channel, message, err);
	}
	if (message->type == MSG_OVERFLOW && stage == NEW) {
		limits_log(LIMIT_BIT(KEY_MAX_OUTPUT));
		return message_send_bare(channel->socket, MSG_OK) < 0
			       ? fail_errno(err, "answer jailsh")
			       : 0;
	}
	if (message->type == MSG_RUN && (stage == NEW || stage == HAS_PTY))
		return run(channel, message, err);
	if (message->type == MSG_SIGNAL && stage == RUNNING)
		pass_down(channel, message, &ignored);
	else if (message->type == MSG_TRANSFER && stage == RUNNING && !channel->sudo)
		log_transfer(channel, &message->transfer);
	else if (message->type != MSG_ACTIVE || stage != RUNNING)
		return fail(err, "jailsh spoke out of turn");
	return 0;
}

/* No command goes unlogged, so while the account's commands are over their budget, it waits. */
static bool must_wait(struct channel *channel)
{
	const uint64_t now = clock_ms();

	if (channel->stage == RUNNING || now >= resume_ms)
		return false;
	loop_delay(channel->readable, resume_ms - now);
	if (!channel->slowed)
		event_count("suppressed");
	return channel->slowed = true;
}

static void take_message(struct channel *channel)
{
	AUTO_MESSAGE struct message message = { 0 };
	const int got = message_receive(channel->socket, &message);
	struct error err;

	if (got < 0 && errno == EAGAIN)
		return;
	if (got < 0 && errno == EMFILE)
		fail_errno(&err, "take the command's descriptors");
	else if (got < 0)
		fail_errno(&err, "understand jailsh, which may be of another version");
	else if (got > 0 && obey(channel, &message, &err) == 0)
		return;

	if (channel->stage == RUNNING) {
		/* jailsh was killed, so kill the command. Its exit is logged later. */
		pass_down(channel, &(struct message){ .type = MSG_SIGNAL, .signal = SIGKILL },
			  &err);
		hang_up(channel);
	} else if (got == 0) {
		drop(channel);
	} else {
		refuse(channel, err.text);
	}
}

static void hear_jailsh(void *context)
{
	struct channel *channel = context;
	const bool sudo = channel->sudo;

	if (must_wait(channel))
		return;
	interrupt_sleeps_if(sudo, true);
	take_message(channel);
	interrupt_sleeps_if(sudo, false);
}

static struct channel *add(int socket, int launch, bool sudo)
{
	struct channel *channel = xcalloc(1, sizeof(*channel));

	*channel = (struct channel){ .readable = loop_watch(socket, sudo ? LOOP_PACED : 0,
							    hear_jailsh, channel),
				     .sudo = sudo,
				     .id = ++last_id,
				     .socket = socket,
				     .launch = launch };
	LIST_INSERT_HEAD(&channels, channel, link);
	count++;
	return channel;
}

void channels_add_tool(int socket, int launch)
{
	add(socket, launch, false);
}

static int admit(int socket, bool sudo, struct error *err)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	/* Half are left for logins, so that the agent can always get in to end the others. */
	if (count > CHANNELS_MAX / (sudo ? 2 : 1))
		return fail(err, "the jail already has its most channels");
	if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
		return fail_errno(err, "learn whom jailsh runs as");
	return sudo || peer.uid == setup.uid
		       ? 0
		       : fail(err, "jailsh does not run as the jail's account");
}

void channels_add(int socket, bool sudo)
{
	struct channel *channel = add(socket, -1, sudo);
	struct error err;

	/* The monitor's notice of this channel's login may not have been read yet. */
	setup.hear_monitor();
	if (admit(socket, sudo, &err) < 0)
		refuse(channel, err.text);
}

void channels_note_login(int forced, const char *news)
{
	if (news[0] && !login_news)
		login_news = xstrdup(news);
	active_ms = clock_ms();
	strings_free(&forced_commands);
	if (strings_read(forced, 0, &forced_commands) < 0)
		loop_end("error");
}

static void note_exit(struct channel *channel, const struct outcome *outcome)
{
	const limit_set hit = lap_finish(&channel->lap, outcome->status);
	AUTO_FREE char *hint = outcome->status && channel->launch < 0 && !channel->sudo
				       ? denials_hint(channel->started_us, true)
				       : NULL;

	limits_log(hit);
	tell_limits(channel, channel->sudo ? 0 : hit);
	if (hint)
		message_send_text(channel->socket, MSG_NOTICE, 0, hint);
	if (!channel->sudo)
		restart_if_asked();
	finish(channel, outcome);
}

static bool peeks_transfer(const struct channel *channel)
{
	uint32_t start[2]; /* a version, and a type */

	return !channel->sudo &&
	       recv(channel->socket, start, sizeof(start), MSG_PEEK | MSG_DONTWAIT) ==
		       sizeof(start) &&
	       start[1] == MSG_TRANSFER;
}

static void pass_up(struct channel *channel, const struct message *message)
{
	if (message->type == MSG_PTY && channel->stage == WANTS_PTY) {
		channel->stage = HAS_PTY;
		if (message_send(channel->socket, message) < 0)
			drop(channel);
		return;
	}
	/* The kernel's own notification may be late, and the agent should hear before the exit. */
	setup.catch_up();
	/* The names of its last files may still wait. */
	for (struct message last; channel->socket >= 0 && peeks_transfer(channel) &&
				  message_receive(channel->socket, &last) > 0;)
		log_transfer(channel, &last.transfer);
	if (message->type == MSG_EXITED && channel->stage == RUNNING)
		note_exit(channel, &message->outcome);
	else if (message->type == MSG_REFUSED)
		refuse(channel, message->text.text);
	else
		loop_end("error");
}

/* The init may have said so before it heard of a new command. */
static void note_empty(void)
{
	const struct channel *channel;

	LIST_FOREACH(channel, &channels, link)
		if (channel->stage == RUNNING)
			return;
	setup.note_empty();
}

/* The monitor sees the init's death for itself, and says when the jail ends. */
static void hear_init(void *unused)
{
	AUTO_MESSAGE struct message message = { 0 };
	const int got = message_receive(setup.init, &message);
	struct channel *channel;

	(void)unused;
	if (got == 0)
		loop_cancel(&from_init);
	else if (got < 0 && errno != EAGAIN)
		loop_end("error");
	LIST_FOREACH(channel, &channels, link)
		if (got > 0 && channel->id == message.channel)
			break;
	if (channel)
		pass_up(channel, &message);
	else if (got > 0 && message.type == MSG_EXITED && !message.channel)
		note_empty();
}

void channels_start(const struct channels_setup *given)
{
	setup = *given;
	active_ms = clock_ms();
	resume_ms = active_ms + setup.command_wait_ms;
	from_init = loop_watch(setup.init, 0, hear_init, NULL);
}

uint64_t channels_active_ms(void)
{
	const struct channel *channel;

	LIST_FOREACH(channel, &channels, link)
		if (channel->stage == RUNNING && !channel->terminal && !channel->sudo)
			return clock_ms();
	return active_ms;
}

unsigned channels_end(const char *notice)
{
	const unsigned ended = count;

	for (struct channel *next, *channel = LIST_FIRST(&channels); channel; channel = next) {
		next = LIST_NEXT(channel, link);
		if (channel->stage != RUNNING) {
			drop(channel);
			continue;
		}
		if (notice)
			message_send_text(channel->socket, MSG_NOTICE, 0, notice);
		finish(channel, &(struct outcome){ .status = SIGKILL });
	}
	return ended;
}
