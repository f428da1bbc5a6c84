/*
 * The login shell of an account that another sandbox confines. It is static and does next to
 * nothing, so that the time is the sandbox's own.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include "build.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/syscall_list.h"
#include "lib/sys/file.h"
#include "lib/sys/installed.h"
#include "lib/sys/mounts.h"
#include "lib/sys/process.h"
#include "libexec/root/build/filter.h"
#include "tests/bench/filters.h"

#define FILTER_FD 9
#define WORDS_MAX 128

static int compile_filter(void)
{
	struct filter_order order = { 0 };
	struct error problem = { 0 };
	int filter = -1;

	if (syscall_list_load(installed_read, "dev", &order.passed, &problem) < 0 ||
	    (filter = filter_compile_list(&order, &problem)) < 0)
		errx(1, "%s", problem.text);
	return filter;
}

/* Runs a command under Landlock and the filter in ~/.filter, and nothing else of a jail. */
static void run_floor(char **command)
{
	if (filters_apply(".filter") == 0)
		execv(command[0], command);
	err(1, "%s", command[0]);
}

/* The least that any login shell does for a command in another PID namespace. */
static int run_child(char **command)
{
	const pid_t child = fork();
	int status = 0;

	if (child == 0) {
		execv(command[0], command);
		err(1, "%s", command[0]);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		err(1, "%s", command[0]);
	return status != 0;
}

/* The cheapest idmapped mount: each id stays itself. */
static int mount_mapped(const char *source, const char *place)
{
	static const char map[] = "0 0 4294967295";
	const pid_t holder = clone_with(&(struct clone_args){ .flags = CLONE_NEWUSER });

	if (holder == 0) {
		pause();
		_exit(0);
	}
	if (holder < 0)
		err(1, "make a user namespace");

	AUTO_FREE char *path = xformat("/proc/%d", holder);
	const int proc = open(path, O_PATH | O_CLOEXEC);
	const bool mapped =
		file_write(proc, "uid_map", map) == 0 && file_write(proc, "gid_map", map) == 0;
	const int ids = mapped ? openat(proc, "ns/user", O_RDONLY | O_CLOEXEC) : -1;

	kill(holder, SIGKILL);
	if (ids < 0 || mount_attach_path(mount_copy(AT_FDCWD, source, MOUNT_PLAIN, ids), place) < 0)
		err(1, "%s", place);
	return 0;
}

/*
 * Runs the words of ~/.sandbox, one a line, followed by its own arguments. If the first is --child,
 * it runs the rest in a child.
 */
int main(int argc, char **argv)
{
	static char text[4096];
	char *words[WORDS_MAX] = { 0 }, *rest = NULL;
	size_t count = 0;

	if (argc == 2 && strcmp(argv[1], "--filter") == 0)
		return sendfile(STDOUT_FILENO, compile_filter(), &(off_t){ 0 }, 1 << 20) <= 0;
	if (argc == 4 && strcmp(argv[1], "--idmap") == 0)
		return mount_mapped(argv[2], argv[3]);
	if (argc > 2 && strcmp(argv[1], "--floor") == 0)
		run_floor(argv + 2);

	const int file = open(".sandbox", O_RDONLY | O_CLOEXEC);
	if (file < 0 || read(file, text, sizeof(text) - 1) <= 0)
		err(1, ".sandbox");
	const int filter = open(".filter", O_RDONLY | O_CLOEXEC);
	if (filter >= 0 && dup2(filter, FILTER_FD) < 0)
		err(1, ".filter");
	for (char *word = strtok_r(text, "\n", &rest); word && count < WORDS_MAX / 2;
	     word = strtok_r(NULL, "\n", &rest))
		words[count++] = word;
	for (int i = 1; i < argc && count < WORDS_MAX - 1; i++)
		words[count++] = argv[i];
	if (strcmp(text, "--child") == 0)
		return run_child(words + 1);
	/* Or firejail takes the test host for a sandbox, and confines nothing. */
	setenv("container", "lxc", 1);
	execv(text, words);
	err(1, "%s", text);
}
