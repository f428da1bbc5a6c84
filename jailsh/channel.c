#include "jailsh/channel.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "jailsh/jailsh.h"
#include "jailsh/output.h"
#include "jailsh/streams.h"
#include "jailsh/transfers.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/quantity.h"
#include "lib/base/report.h"
#include "lib/base/text.h"
#include "lib/proto/launch.h"
#include "lib/proto/message.h"
#include "lib/sys/process.h"

#define PEER "the warden"
#define ACTIVE_EVERY_MS 500

struct channel {
	int sudo_launch; /* or -1 for a login's channel */
	int warden;
	int signals;
	struct streams streams;
	struct output output;
	struct transfers transfers;
	uint64_t last_active;
	int status;
};

static int connect_warden(const struct channel *channel, struct error *err)
{
	static const struct sockaddr_un login = { AF_UNIX, CHANNEL_SOCKET },
					sudo = { AF_UNIX, SUDO_SOCKET };
	const struct sockaddr_un address = channel->sudo_launch < 0 ? login : sudo;
	AUTO_CLOSE int warden = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (warden >= 0 && connect(warden, (const struct sockaddr *)&address, sizeof(address)) == 0)
		return take_fd(&warden);
	if (channel->sudo_launch < 0 && (errno == ENOENT || errno == EACCES))
		return fail(err, "jailsh was started outside a jail's PAM session; log in through "
				 "sshd, or use \"agentjail run\"");
	return fail_errno(err, "reach %s", PEER);
}

/* All that sshd can be asked to send, and what a terminal sends. */
static int catch_signals(struct error *err)
{
	static const int caught[] = {
		SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH
	};
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < COUNT(caught); i++)
		sigaddset(&set, caught[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	(void)signal(SIGPIPE, SIG_IGN);

	const int signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return signals < 0 ? fail_errno(err, "watch for signals") : signals;
}

/* A warden that has hung up has sent its error first, which the next read finds. */
static int tell(const struct channel *channel, const struct message *message, struct error *err)
{
	if (message_send(channel->warden, message) < 0 && errno != EPIPE)
		return fail_errno(err, "write to %s", PEER);
	return 0;
}

/* The file for a recording, if there is to be one, comes ahead of the terminal. */
static int get_terminal(struct channel *channel, struct error *err)
{
	AUTO_MESSAGE struct message answer = { 0 };

	if (tell(channel, &(struct message){ .type = MSG_WANT_PTY }, err) < 0)
		return -1;
	while (message_receive(channel->warden, &answer) > 0 && answer.type == MSG_RECORD)
		if (output_record(&channel->output, take_fd(&answer.fds[RECORD_FILE]),
				  take_fd(&answer.fds[RECORD_SECRETS]),
				  &channel->streams.flows[STDOUT_FILENO]) < 0)
			return fail_errno(err, "record the terminal");
	if (answer.type == MSG_PTY)
		return take_fd(&answer.fds[0]);
	return fail(err, "%s",
		    answer.type == MSG_REFUSED ? answer.text.text : PEER " gave no terminal");
}

static void tell_transfer(void *context, const struct transfer *transfer)
{
	const struct channel *channel = context;

	message_send(channel->warden,
		     &(struct message){ .type = MSG_TRANSFER, .transfer = *transfer });
}

static size_t tap(void *context, const struct flow *flow, size_t length)
{
	struct channel *channel = context;
	const int stream = (int)(flow - channel->streams.flows);

	if (stream == channel->transfers.stream)
		transfers_read(&channel->transfers, flow->buffer, length, tell_transfer, channel);
	return flow->outward ? output_tap(&channel->output, flow, length) : length;
}

static int open_streams(struct channel *channel, struct error *err)
{
	int master = -1;

	if (output_open(&channel->output) < 0)
		return fail_errno(err, "read %s", OUTPUT_LIMIT_FILE);
	channel->streams.direct = channel->sudo_launch >= 0;
	/* A sudo in the background must leave the terminal's modes and input alone. */
	if (streams_want_terminal() &&
	    (!channel->streams.direct || tcgetpgrp(STDIN_FILENO) == getpgrp()) &&
	    (master = get_terminal(channel, err)) < 0)
		return -1;
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		channel->streams.tapped[fd] =
			fd == channel->transfers.stream ||
			(fd != STDIN_FILENO && channel->output.limit != UNLIMITED);
		channel->streams.flows[fd].tap = tap;
		channel->streams.flows[fd].context = channel;
	}
	return streams_open(&channel->streams, master, err);
}

/*
 * sshd makes a forwarded agent's socket for the account's host uid, which is not the jail's. No
 * other jail has that directory, so the wide modes open it to nobody else.
 */
static void open_up_agent(void)
{
	const char *socket = getenv("SSH_AUTH_SOCK");
	const char *in_home = socket ? strstr(socket, HOME_AGENT_DIR "/") : NULL;
	const char *name = in_home  ? in_home + sizeof(HOME_AGENT_DIR)
			   : socket ? text_after(socket, "/tmp/")
				    : NULL;
	AUTO_FREE char *inside = name ? xformat("%s/%s", AGENT_DIR, name) : NULL;
	AUTO_FREE char *dir = name ? xstrdup(socket) : NULL;

	if (!name || !path_up(dir) || chmod(socket, 0666) < 0 ||
	    (!in_home && chmod(dir, 0755) < 0) || setenv("SSH_AUTH_SOCK", inside, 1) < 0)
		unsetenv("SSH_AUTH_SOCK");
}

static int send_command(struct channel *channel, const char *command, struct error *err)
{
	const char *text = command ? command : "";
	const int *inside = channel->streams.inside;
	AUTO_CLOSE int launch = channel->sudo_launch < 0 ? launch_pack(umask(0), text, environ, err)
							 : channel->sudo_launch;
	struct message run = {
		.type = MSG_RUN,
		.command = { .length = (uint32_t)strlen(text),
			     .terminal = channel->streams.master >= 0,
			     .interactive = !command },
		.fds = { inside[0], inside[1], inside[2], launch },
	};

	memcpy(run.command.start, text, strnlen(text, sizeof(run.command.start)));
	if (launch < 0 || tell(channel, &run, err) < 0)
		return -1;
	streams_release(&channel->streams);
	return 0;
}

static void pass_signal(struct channel *channel)
{
	struct signalfd_siginfo caught;

	if (read(channel->signals, &caught, sizeof(caught)) != sizeof(caught))
		return;

	const struct message order = { .type = MSG_SIGNAL, .signal = (int32_t)caught.ssi_signo };
	if (order.signal == SIGWINCH) {
		streams_resize(&channel->streams);
		output_note_resize(&channel->output);
	} else if (order.signal == SIGHUP && channel->streams.master >= 0 &&
		   !isatty(STDIN_FILENO)) {
		streams_hang_up(&channel->streams);
	} else {
		message_send(channel->warden, &order);
	}
}

/* Returns 1 once the command has ended. */
static int hear(struct channel *channel, struct error *err)
{
	AUTO_MESSAGE struct message news = { 0 };
	const bool raw = channel->streams.master >= 0 && isatty(STDERR_FILENO);

	if (message_receive(channel->warden, &news) <= 0)
		return fail(err, "the jail has ended");
	if (news.type == MSG_REFUSED)
		return fail(err, "%s", news.text.text);
	if (news.type == MSG_NOTICE)
		report("%s", news.text.text);
	if (news.type == MSG_NOTICE && raw)
		(void)fputc('\r', stderr);
	channel->status = (int)news.outcome.status;
	return news.type == MSG_EXITED;
}

/* Lets the warden tell a terminal in use from an idle one. */
static void note_activity(struct channel *channel)
{
	const uint64_t now = clock_ms();

	if (channel->streams.master >= 0 && now - channel->last_active >= ACTIVE_EVERY_MS) {
		channel->last_active = now;
		message_send_bare(channel->warden, MSG_ACTIVE);
	}
}

static int relay(struct channel *channel, struct error *err)
{
	struct flow *flows = channel->streams.flows;
	int ended = 0;

	while (!ended && !channel->output.overflowed && !channel->output.unrecorded) {
		struct pollfd sources[] = {
			flow_interest(&flows[0]),	flow_interest(&flows[1]),
			flow_interest(&flows[2]),	{ channel->signals, POLLIN, 0 },
			{ channel->warden, POLLIN, 0 },
		};

		if (TEMP_FAILURE_RETRY(poll(sources, COUNT(sources), -1)) < 0)
			return fail_errno(err, "wait for the command");
		for (size_t i = 0; i <= STDERR_FILENO; i++)
			if (sources[i].revents && flow_step(&flows[i]))
				note_activity(channel);
		if (sources[3].revents)
			pass_signal(channel);
		if (sources[4].revents)
			ended = hear(channel, err);
	}
	return ended;
}

/* The command and its channel may have ended already. If not, our exit kills the command. */
static int cut_off(const struct channel *channel, struct error *err)
{
	AUTO_FREE char *limit = format_size(channel->output.limit);
	AUTO_CLOSE int warden = connect_warden(channel, err);
	struct message logged;

	if (warden >= 0 && message_send_bare(warden, MSG_OVERFLOW) == 0)
		message_expect(warden, MSG_OK, PEER, -1, &logged, err);
	return fail(err, "limit reached: max_output = %s: the rest was not sent", limit);
}

static int run(struct channel *channel, const char *command, struct error *err)
{
	/* Also keeps us from dumping core when we mirror the command's crash. */
	if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return fail_errno(err, "shield jailsh");
	if ((channel->warden = connect_warden(channel, err)) < 0 ||
	    (channel->signals = catch_signals(err)) < 0 || open_streams(channel, err) < 0)
		return -1;
	if (channel->sudo_launch < 0)
		open_up_agent();

	const int result = send_command(channel, command, err) < 0 ? -1 : relay(channel, err);
	streams_finish(&channel->streams);
	if (channel->output.unrecorded)
		return fail(err, "the terminal can no longer be recorded");
	return channel->output.overflowed ? cut_off(channel, err) : result;
}

static int serve(const char *command, int sudo_launch)
{
	static struct channel channel;
	struct error err;

	channel.sudo_launch = sudo_launch;
	transfers_start(&channel.transfers, command && sudo_launch < 0 ? command : "");
	if (run(&channel, command, &err) < 0) {
		report("%s", err.text);
		return EXIT_REFUSED;
	}
	if (!WIFSIGNALED(channel.status))
		return WEXITSTATUS(channel.status);
	signals_reset();
	(void)raise(WTERMSIG(channel.status));
	return 128 + WTERMSIG(channel.status);
}

int channel_main(const char *command)
{
	return serve(command, -1);
}

int channel_sudo(const char *text, int launch)
{
	return serve(text, launch);
}
