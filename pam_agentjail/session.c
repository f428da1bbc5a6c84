#include "pam_agentjail/session.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "lib/cleanup.h"

#define PEER "the warden"
#define ANSWER_MS 60000
#define CLOSE_MS 5000

/* The warden may outlive the caller's terminal and pipes, and has no use for them. */
static int silence(void)
{
	const int null = open("/dev/null", O_RDWR);

	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (null < 0 || dup2(null, fd) < 0)
			return -1;
	return 0;
}

__attribute__((noreturn)) static void become_warden(int socket)
{
	static char *const argv[] = { "agentjail-warden", NULL };
	static char *const environment[] = { NULL };
	struct error err;

	/* The second fork leaves sshd no child that it does not know about. */
	const pid_t warden = fork();
	if (warden > 0)
		_exit(0);
	if (warden == 0 && setsid() >= 0 && dup2(socket, PARENT_FD) >= 0 &&
	    fcntl(PARENT_FD, F_SETFD, 0) == 0) {
		socket = PARENT_FD;
		if (silence() == 0) {
			closefrom(PARENT_FD + 1);
			execve(WARDEN_PATH, argv, environment);
		}
	}
	fail_errno(&err, "start %s", WARDEN_PATH);
	message_send_text(socket, MSG_REFUSED, 0, err.text);
	_exit(1);
}

static int start_warden(struct error *err)
{
	const struct sigaction plain = { .sa_handler = SIG_DFL };
	struct sigaction saved;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, "make a socket for the warden");

	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];
	sigaction(SIGCHLD, &plain, &saved);

	const pid_t child = fork();
	if (child == 0)
		become_warden(theirs);
	if (child < 0)
		fail_errno(err, "start the warden");
	else
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	sigaction(SIGCHLD, &saved, NULL);
	return child < 0 ? -1 : take_fd(&ours);
}

static int ask(int warden, const struct message *question, enum message_type type,
	       struct message *answer, struct error *err)
{
	/* A warden that has gone may have left its reason. */
	if (message_send(warden, question) < 0 && errno != EPIPE)
		return fail_errno(err, "write to %s", PEER);
	return message_expect(warden, type, PEER, ANSWER_MS, answer, err);
}

int session_open(const struct login *login, int *warden, struct error *err)
{
	struct message message = { .type = MSG_OPEN, .login = *login };
	AUTO_CLOSE int started = start_warden(err);

	if (started < 0 || ask(started, &message, MSG_OPENED, &message, err) < 0)
		return -1;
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
