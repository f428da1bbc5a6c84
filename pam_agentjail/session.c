#include "pam_agentjail/session.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "lib/base/cleanup.h"
#include "lib/proto/message.h"
#include "lib/sys/process.h"

#define PEER "the warden"
#define ANSWER_MS ((BUILD_SECONDS + 10) * 1000)
#define CLOSE_MS 5000

/* The warden may outlive sshd's terminal and pipes, so it gets none of them. */
__attribute__((noreturn)) static void exec_warden(int socket, int errors)
{
	static char *const argv[] = { "agentjail-warden", NULL };
	static char *const environment[] = { NULL };
	const int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (setsid() < 0 || dup2(errors, STDERR_FILENO) < 0 || dup2(null, STDIN_FILENO) < 0 ||
	    dup2(null, STDOUT_FILENO) < 0 || dup2(socket, PARENT_FD) < 0 ||
	    fcntl(PARENT_FD, F_SETFD, 0) < 0)
		message_give_up(socket, "start " WARDEN_PATH);
	closefrom(PARENT_FD + 1);
	signals_reset();
	execve(WARDEN_PATH, argv, environment);
	message_give_up(PARENT_FD, "start " WARDEN_PATH);
}

/* Double fork, so that sshd has no unknown child to reap. */
static int spawn_warden(int socket, int errors)
{
	const struct sigaction plain = { .sa_handler = SIG_DFL };
	struct sigaction saved;

	sigaction(SIGCHLD, &plain, &saved);

	const pid_t child = fork();
	if (child == 0) {
		const pid_t grandchild = fork();

		if (grandchild == 0)
			exec_warden(socket, errors);
		if (grandchild < 0)
			message_give_up(socket, "start " WARDEN_PATH);
		_exit(0);
	}
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	sigaction(SIGCHLD, &saved, NULL);
	return child < 0 ? -1 : 0;
}

/* *complaints gets its stderr, which it keeps only until it has started. */
static int start_warden(int *complaints, struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, "make a socket for the warden");

	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
		return fail_errno(err, "make a socket for the warden");
	*complaints = ends[0];

	AUTO_CLOSE int their_stderr = ends[1];
	if (spawn_warden(theirs, their_stderr) < 0)
		return fail_errno(err, "start %s", WARDEN_PATH);
	return take_fd(&ours);
}

static int ask(int warden, const struct message *question, uint32_t type, struct message *answer,
	       struct error *err)
{
	/* A warden that has gone may have left its reason. */
	if (message_send(warden, question) < 0 && errno != EPIPE)
		return fail_errno(err, "write to %s", PEER);
	return message_expect(warden, type, PEER, ANSWER_MS, answer, err);
}

/* The causes that a warden cannot send: a missing library, and its deadline. */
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

int session_open(const struct login *login, int *warden, struct error *err)
{
	struct message message = { .type = MSG_OPEN, .login = *login };
	const uint64_t started_ms = clock_ms();
	AUTO_CLOSE int complaints = -1;
	AUTO_CLOSE int started = start_warden(&complaints, err);

	if (started < 0)
		return -1;
	if (ask(started, &message, MSG_OPENED, &message, err) < 0)
		return explain_silence(complaints, started_ms, err);
	*warden = message.later ? -1 : take_fd(&started);
	return 0;
}

int session_attach(int warden, const struct login *login, struct error *err)
{
	struct message message = { .type = MSG_ATTACH, .login = *login };

	return ask(warden, &message, MSG_OK, &message, err);
}

/*
 * Only the warden holds the other end of this pipe, and it never writes. When it dies, in whatever
 * way, the kernel kills us. The descriptor stays open for the rest of the process's life.
 */
static int tie_to_warden(int lifeline)
{
	struct pollfd gone = { .fd = lifeline, .events = POLLIN };

	if (fcntl(lifeline, F_SETOWN, getpid()) < 0 || fcntl(lifeline, F_SETSIG, SIGKILL) < 0 ||
	    fcntl(lifeline, F_SETFL, O_ASYNC) < 0)
		return -1;
	errno = EPIPE;
	return poll(&gone, 1, 0) == 0 ? 0 : -1;
}

int session_enter(int warden, struct error *err)
{
	const struct message question = { .type = MSG_ENTER, .pid = getpid() };
	AUTO_MESSAGE struct message entry = { 0 };

	if (ask(warden, &question, MSG_ENTRY, &entry, err) < 0)
		return -1;
	if (tie_to_warden(take_fd(&entry.fds[ENTRY_LIFELINE])) < 0)
		return fail_errno(err, "tie the connection to the warden");
	if (write(entry.fds[ENTRY_CGROUP], "0", 1) != 1)
		return fail_errno(err, "enter the jail's cgroup");
	if (setns(entry.fds[ENTRY_NETWORK], CLONE_NEWNET) < 0)
		return fail_errno(err, "enter the jail's network namespace");
	/* This also moves the root and the working directory. */
	if (setns(entry.fds[ENTRY_VESTIBULE], CLONE_NEWNS) < 0)
		return fail_errno(err, "enter the vestibule");
	return 0;
}

void session_close(int warden)
{
	struct pollfd gone = { .fd = warden, .events = POLLRDHUP };

	shutdown(warden, SHUT_WR);
	TEMP_FAILURE_RETRY(poll(&gone, 1, CLOSE_MS));
}
