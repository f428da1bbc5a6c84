#include "pam_agentjail/session.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "lib/cleanup.h"
#include "lib/process.h"

#define PEER "the warden"
#define ANSWER_MS ((BUILD_SECONDS + 10) * 1000)
#define CLOSE_MS 5000

struct spawning {
	posix_spawn_file_actions_t files;
	posix_spawnattr_t session;
	int problem;
};

/* The warden may outlive the caller's terminal and pipes, and has no use for them. An errno. */
static int describe_spawning(struct spawning *how, int socket, int complaints)
{
	posix_spawn_file_actions_t *files = &how->files;
	sigset_t none;
	int problem;

	sigemptyset(&none);
	if ((problem = posix_spawnattr_setflags(&how->session,
						POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK)) ||
	    (problem = posix_spawnattr_setsigmask(&how->session, &none)) ||
	    (problem = posix_spawn_file_actions_adddup2(files, complaints, STDERR_FILENO)) ||
	    (problem = posix_spawn_file_actions_adddup2(files, socket, PARENT_FD)) ||
	    (problem = posix_spawn_file_actions_addclosefrom_np(files, PARENT_FD + 1)))
		return problem;
	for (int fd = 0; fd <= STDOUT_FILENO && !problem; fd++)
		problem = posix_spawn_file_actions_addopen(files, fd, "/dev/null", O_RDWR, 0);
	return problem;
}

static int go_between(void *spawning)
{
	static char *const argv[] = { "agentjail-warden", NULL };
	static char *const environment[] = { NULL };
	struct spawning *how = spawning;

	how->problem =
		posix_spawn(NULL, WARDEN_PATH, &how->files, &how->session, argv, environment);
	return 0;
}

/* A child in between leaves sshd none that it does not know about. An errno. */
static int spawn_orphan(struct spawning *how)
{
	const struct sigaction plain = { .sa_handler = SIG_DFL };
	struct sigaction saved;

	sigaction(SIGCHLD, &plain, &saved);

	const pid_t child = child_run_briefly(0, go_between, how);
	if (child < 0)
		how->problem = errno;
	else
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	sigaction(SIGCHLD, &saved, NULL);
	return how->problem;
}

/* An errno. */
static int spawn_warden(int socket, int complaints)
{
	struct spawning how = { .problem = 0 };
	int problem = posix_spawnattr_init(&how.session);

	if (problem)
		return problem;
	if (!(problem = posix_spawn_file_actions_init(&how.files))) {
		if (!(problem = describe_spawning(&how, socket, complaints)))
			problem = spawn_orphan(&how);
		posix_spawn_file_actions_destroy(&how.files);
	}
	posix_spawnattr_destroy(&how.session);
	return problem;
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
	if ((errno = spawn_warden(theirs, their_stderr)))
		return fail_errno(err, "start %s", WARDEN_PATH);
	return take_fd(&ours);
}

static int ask(int warden, const struct message *question, enum message_type type,
	       struct message *answer, struct error *err)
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
