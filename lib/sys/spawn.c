#include "lib/sys/spawn.h"

#include <linux/sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/string_list.h"
#include "lib/sys/file.h"
#include "lib/sys/search.h"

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

int shell_status(int status)
{
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
