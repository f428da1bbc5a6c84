/* The login shell: stands in for the command towards sshd, and ends the way that it ends. */
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "jailsh/jailsh.h"
#include "jailsh/request.h"
#include "jailsh/streams.h"
#include "lib/cleanup.h"
#include "lib/process.h"
#include "lib/text.h"

#define PEER "the warden"
#define ACTIVE_EVERY_MS 500

struct channel {
	int warden;
	int signals;
	struct streams streams;
	uint64_t last_active;
	int status;
};

static int connect_warden(struct error *err)
{
	const struct sockaddr_un address = { AF_UNIX, CHANNEL_SOCKET };
	AUTO_CLOSE int warden = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (warden >= 0 && connect(warden, (const struct sockaddr *)&address, sizeof(address)) == 0)
		return take_fd(&warden);
	if (errno == ENOENT || errno == EACCES)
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

/* A warden that has hung up has left its reason, which the next read finds. */
static int tell(const struct channel *channel, const struct message *message, struct error *err)
{
	if (message_send(channel->warden, message) < 0 && errno != EPIPE && errno != ECONNRESET)
		return fail_errno(err, "write to %s", PEER);
	return 0;
}

static int open_streams(struct channel *channel, struct error *err)
{
	struct message pty = { .type = MSG_WANT_PTY, .fds = { -1 } };

	if (streams_want_terminal() &&
	    (tell(channel, &pty, err) < 0 ||
	     message_expect(channel->warden, MSG_PTY, PEER, -1, &pty, err) < 0))
		return -1;
	return streams_open(&channel->streams, pty.fds[0], err);
}

static int send_command(struct channel *channel, const char *command, struct error *err)
{
	const char *text = command ? command : "";
	const int *inside = channel->streams.inside;
	AUTO_CLOSE int request = request_pack(text, err);
	struct message run = {
		.type = MSG_RUN,
		.command = { .length = (uint32_t)strlen(text),
			     .terminal = channel->streams.master >= 0,
			     .interactive = !command },
		.fds = { inside[0], inside[1], inside[2], request },
	};

	memcpy(run.command.start, text, strnlen(text, sizeof(run.command.start)));
	if (request < 0 || tell(channel, &run, err) < 0)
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
	if (order.signal == SIGWINCH)
		streams_resize(&channel->streams);
	else if (order.signal == SIGHUP && channel->streams.master >= 0 && !isatty(STDIN_FILENO))
		streams_hang_up(&channel->streams);
	else
		message_send(channel->warden, &order);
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

	while (!ended) {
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

static int run(struct channel *channel, const char *command, struct error *err)
{
	/* Also keeps us from dumping core when we mirror the command's crash. */
	if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return fail_errno(err, "shield jailsh");
	if ((channel->warden = connect_warden(err)) < 0 ||
	    (channel->signals = catch_signals(err)) < 0 || open_streams(channel, err) < 0)
		return -1;

	const int result = send_command(channel, command, err) < 0 ? -1 : relay(channel, err);
	streams_finish(&channel->streams);
	return result;
}

int channel_main(const char *command)
{
	static struct channel channel;
	struct error err;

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
