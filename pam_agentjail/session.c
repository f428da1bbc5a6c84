#include "pam_agentjail/session.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "lib/base/cleanup.h"
#include "lib/proto/helper.h"
#include "lib/proto/message.h"
#include "lib/sys/process.h"

#define PEER "the jail's builder or monitor"
#define ANSWER_MS ((BUILD_SECONDS + 10) * 1000)
#define CLOSE_MS 5000

/* Double fork, so that sshd has no unknown child to reap. */
static int spawn_builder(int socket, int errors)
{
	const struct sigaction plain = { .sa_handler = SIG_DFL };
	struct sigaction saved;

	sigaction(SIGCHLD, &plain, &saved);

	const pid_t child = fork();
	if (child == 0) {
		const pid_t grandchild = fork();

		if (grandchild == 0)
			helper_exec(BUILD_PATH, socket, errors);
		if (grandchild < 0)
			message_give_up(socket, "start " BUILD_PATH);
		_exit(0);
	}
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	sigaction(SIGCHLD, &saved, NULL);
	return child < 0 ? -1 : 0;
}

/* *complaints gets the builder's stderr, which the monitor closes once it has started. */
static int start_builder(int *complaints, struct error *err)
{
	AUTO_CLOSE int theirs = -1;
	AUTO_CLOSE int ours = socket_pair(&theirs);
	int ends[2];

	if (ours < 0 ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
		return fail_errno(err, "make a socket for the builder");
	*complaints = ends[0];

	AUTO_CLOSE int their_stderr = ends[1];
	if (spawn_builder(theirs, their_stderr) < 0)
		return fail_errno(err, "start %s", BUILD_PATH);
	return take_fd(&ours);
}

static int ask(int monitor, const struct message *question, uint32_t type, struct message *answer,
	       struct error *err)
{
	/* If the monitor has exited, its error may still be there to read. */
	if (message_send(monitor, question) < 0 && errno != EPIPE)
		return fail_errno(err, "write to %s", PEER);
	return message_expect(monitor, type, PEER, ANSWER_MS, answer, err);
}

/* Two failures leave no message on the socket: a missing library, and the deadline. */
static int explain_silence(int complaints, uint64_t started_ms, struct error *err)
{
	char said[ERROR_MAX / 2] = "";

	if (read(complaints, said, sizeof(said) - 1) > 0)
		return fail(err, "%.*s", (int)strcspn(said, "\n"), said);
	if (clock_ms() - started_ms >= (uint64_t)BUILD_SECONDS * 1000)
		return fail(
			err,
			"the jail was not ready after %d seconds; look for a hung filesystem or "
			"directory server, or a stopped process of agentjail",
			BUILD_SECONDS);
	return -1;
}

int session_open(const struct login *login, int *monitor, struct error *err)
{
	struct message message = { .type = MSG_OPEN, .login = *login };
	const uint64_t started_ms = clock_ms();
	AUTO_CLOSE int complaints = -1;
	AUTO_CLOSE int started = start_builder(&complaints, err);

	if (started < 0)
		return -1;
	if (ask(started, &message, MSG_OPENED, &message, err) < 0)
		return explain_silence(complaints, started_ms, err);
	*monitor = message.later ? -1 : take_fd(&started);
	return 0;
}

int session_attach(int monitor, const struct login *login, struct error *err)
{
	struct message message = { .type = MSG_ATTACH, .login = *login };

	return ask(monitor, &message, MSG_OK, &message, err);
}

/*
 * Only the monitor holds the other end of this pipe, and it never writes. When it dies, in whatever
 * way, the kernel kills us. The descriptor stays open for the rest of the process's life.
 */
static int tie_to_monitor(int death_pipe)
{
	struct pollfd gone = { .fd = death_pipe, .events = POLLIN };

	if (fcntl(death_pipe, F_SETOWN, getpid()) < 0 || fcntl(death_pipe, F_SETSIG, SIGKILL) < 0 ||
	    fcntl(death_pipe, F_SETFL, O_ASYNC) < 0)
		return -1;
	errno = EPIPE;
	return poll(&gone, 1, 0) == 0 ? 0 : -1;
}

int session_enter(int monitor, struct error *err)
{
	const struct message question = { .type = MSG_ENTER, .pid = getpid() };
	AUTO_MESSAGE struct message entry = { 0 };

	if (ask(monitor, &question, MSG_ENTRY, &entry, err) < 0)
		return -1;
	if (tie_to_monitor(take_fd(&entry.fds[ENTRY_DEATH_PIPE])) < 0)
		return fail_errno(err, "tie the connection to the monitor");
	if (write(entry.fds[ENTRY_CGROUP], "0", 1) != 1)
		return fail_errno(err, "enter the jail's cgroup");
	if (setns(entry.fds[ENTRY_NETWORK], CLONE_NEWNET) < 0)
		return fail_errno(err, "enter the jail's network namespace");
	/* This also moves the root and the working directory. */
	if (setns(entry.fds[ENTRY_VESTIBULE], CLONE_NEWNS) < 0)
		return fail_errno(err, "enter the vestibule");
	return 0;
}

void session_close(int monitor)
{
	struct pollfd gone = { .fd = monitor, .events = POLLRDHUP };

	shutdown(monitor, SHUT_WR);
	TEMP_FAILURE_RETRY(poll(&gone, 1, CLOSE_MS));
}
