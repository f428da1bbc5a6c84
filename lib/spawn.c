#include "lib/spawn.h"

#include <linux/sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/layout.h"
#include "lib/message.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/text.h"

/* Returns 0 or an errno. */
static int start(const char *path, const char *const argv[], int output, int errors, pid_t *child)
{
	static char *const environment[] = { "PATH=" SYSTEM_PATH, "LC_ALL=C", NULL };
	posix_spawn_file_actions_t actions;
	int problem = posix_spawn_file_actions_init(&actions);

	if (problem)
		return problem;
	if (!(problem = posix_spawn_file_actions_adddup2(&actions, output, 1)) &&
	    !(problem = posix_spawn_file_actions_adddup2(&actions, errors, 2)) &&
	    !(problem = posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0)))
		problem =
			posix_spawn(child, path, &actions, NULL, (char *const *)argv, environment);
	posix_spawn_file_actions_destroy(&actions);
	return problem;
}

static int describe_failure(const char *program, const char *said, struct error *err)
{
	AUTO_STRINGS struct strings lines = { 0 };
	AUTO_FREE char *joined = NULL;

	text_split(said, "\r\n", &lines);
	for (size_t i = 0; i < lines.count; i++)
		xappend(&joined, "%s%s", i ? "; " : ": ", lines.item[i]);
	return fail(err, "%s failed%s", program, joined ? joined : "");
}

static int start_piped(const char *const argv[], bool with_errors, pid_t *child, struct error *err)
{
	AUTO_FREE char *path = path_search(argv[0], SYSTEM_PATH);
	int ends[2];

	if (!path)
		return fail(err, "%s is not installed", argv[0]);
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, "run %s", path);

	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];
	errno = start(path, argv, theirs, with_errors ? theirs : STDERR_FILENO, child);
	return errno ? fail_errno(err, "run %s", path) : take_fd(&ours);
}

int spawn_reading(const char *const argv[], pid_t *child, struct error *err)
{
	return start_piped(argv, false, child, err);
}

int spawn_run(const char *const argv[], char **output, struct error *err)
{
	pid_t child = -1;
	int status, from = start_piped(argv, true, &child, err);

	if (from < 0)
		return -1;

	AUTO_FREE char *said = file_read_fd(from, NULL);
	close_fd(&from);
	if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return fail_errno(err, "run %s", argv[0]);
	if (status != 0 || !said)
		return describe_failure(argv[0], said ? said : "", err);
	if (output)
		*output = xstrdup(said);
	return 0;
}

pid_t clone_with(struct clone_args *arguments)
{
	arguments->exit_signal = SIGCHLD;
	return (pid_t)syscall(SYS_clone3, arguments, sizeof(*arguments));
}

pid_t helper_split(int cgroup, int *socket)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;

	struct clone_args arguments = { .flags = cgroup < 0 ? 0 : CLONE_INTO_CGROUP,
					.cgroup = cgroup < 0 ? 0 : (unsigned)cgroup };
	const pid_t helper = fcntl(ends[0], F_SETFL, O_NONBLOCK) < 0 ? -1 : clone_with(&arguments);

	if (helper >= 0)
		*socket = take_fd(&ends[helper == 0]);
	close_fd(&ends[0]);
	close_fd(&ends[1]);
	return helper;
}

pid_t helper_fork(int cgroup, int *socket)
{
	const pid_t helper = helper_split(cgroup, socket);

	if (helper == 0) {
		if (dup2(*socket, PARENT_FD) < 0 || fcntl(PARENT_FD, F_SETFD, 0) < 0)
			message_give_up(*socket, "give a helper its socket");
		closefrom(PARENT_FD + 1);
	}
	return helper;
}

pid_t helper_start(const char *path, int cgroup, int *socket)
{
	char *const argv[] = { strrchr(path, '/') + 1, NULL }, *const environment[] = { NULL };
	const pid_t helper = helper_fork(cgroup, socket);

	if (helper == 0) {
		signals_reset();
		execve(path, argv, environment);
		message_give_up(PARENT_FD, path);
	}
	return helper;
}

void helper_await(struct helper *helper)
{
	close_fd(&helper->socket);
	if (helper->pid > 0)
		TEMP_FAILURE_RETRY(waitpid(helper->pid, NULL, 0));
	helper->pid = 0;
}
