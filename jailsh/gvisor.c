#include "jailsh/gvisor.h"

#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/presence.h"
#include "lib/sys/spawn.h"

/* The sandbox has a /dev of its own, so it cannot see this. */
#define BUNDLE "/dev/shm/gvisor"
#define SANDBOX "jail"
#define RUNSC(...)                                                                                 \
	((char *const[]){ "runsc", "--root=" BUNDLE "/state", "--rootless", "--network=host",      \
			  "--ignore-cgroups", "--overlay2=none", "--host-uds=open",                \
			  "--directfs=false", __VA_ARGS__, NULL })

static char *const no_variables[] = { NULL };

static json_t *describe_process(json_t *arguments, json_t *variables, const char *directory)
{
	struct rlimit files = { 0 };

	getrlimit(RLIMIT_NOFILE, &files);
	return json_pack("{s{si si} so so ss s{} s[{ss sI sI}]}", "user", "uid", 0, "gid", 0,
			 "args", arguments, "env", variables, "cwd", directory, "capabilities",
			 "rlimits", "type", "RLIMIT_NOFILE", "soft", (json_int_t)files.rlim_cur,
			 "hard", (json_int_t)files.rlim_max);
}

/* All of the jail's root but what the kernel makes. */
static json_t *list_mounts(void)
{
	static const char *const own[][2] = {
		{ "/proc", "proc" },
		{ "/sys", "sysfs" },
		{ "/dev", "tmpfs" },
		{ "/dev/shm", "tmpfs" },
	};
	AUTO_STRINGS struct strings names = { 0 };
	AUTO_JSON json_t *mounts = json_array();

	if (dir_list(AT_FDCWD, "/", &names) < 0 || (mkdir("root", 0755) < 0 && errno != EEXIST))
		return NULL;
	for (size_t i = 0; i < COUNT(own); i++)
		json_array_append_new(
			mounts, json_pack("{ss ss}", "destination", own[i][0], "type", own[i][1]));
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *place = xformat("root/%s", names.item[i]);
		const char *path = strchr(place, '/');
		char target[PATH_MAX] = "";

		if (readlink(path, target, sizeof(target) - 1) > 0) {
			if (symlink(target, place) < 0 && errno != EEXIST)
				return NULL;
		} else if (!text_equal(path, own[0][0]) && !text_equal(path, own[1][0]) &&
			   !text_equal(path, own[2][0])) {
			json_array_append_new(mounts, json_pack("{ss ss ss s[s]}", "destination",
								path, "source", path, "type",
								"bind", "options", "rbind"));
		}
	}
	return json_incref(mounts);
}

static int write_bundle(void)
{
	AUTO_JSON json_t *bundle = json_pack(
		"{ss s{ss sb} ss so so s{s[{ss} {ss} {ss} {ss}]}}", "ociVersion", "1.0.0", "root",
		"path", "root", "readonly", true, "hostname", JAIL_HOSTNAME, "process",
		describe_process(json_pack("[ss]", INSIDE_COMMAND, "idle"), json_array(), "/"),
		"mounts", list_mounts(), "linux", "namespaces", "type", "pid", "type", "mount",
		"type", "ipc", "type", "uts");

	return bundle ? json_dump_file(bundle, "config.json", 0) : -1;
}

static void run_to_end(char *const *argv)
{
	const pid_t child = fork();

	if (child == 0) {
		execve(RUNSC_PROGRAM, argv, no_variables);
		_exit(127);
	}
	waitpid(child, NULL, 0);
}

/* Holds the lock `alive` for as long as the sandbox lives. Its first process writes to `ready`. */
__attribute__((noreturn)) static void keep_sandbox(int alive, int ready)
{
	const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	const int log = open("log", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if (setsid() < 0 || dup2(nothing, STDIN_FILENO) < 0 || dup2(ready, STDOUT_FILENO) < 0 ||
	    dup2(log, STDERR_FILENO) < 0 || dup2(alive, STDERR_FILENO + 1) < 0)
		_exit(1);
	closefrom(STDERR_FILENO + 2);
	fcntl(STDERR_FILENO + 1, F_SETFD, FD_CLOEXEC);
	umask(022);
	if (file_exists("state"))
		run_to_end(RUNSC("delete", "--force", SANDBOX));
	run_to_end(RUNSC("run", SANDBOX));
	_exit(0);
}

static int start_sandbox(struct error *err)
{
	AUTO_CLOSE int turn = open(".", O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int alive = open("alive", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	int ends[2];
	char byte;

	if (turn < 0 || alive < 0 || flock(turn, LOCK_EX) < 0)
		return fail_errno(err, "wait for gVisor");
	if (flock(alive, LOCK_EX | LOCK_NB) < 0)
		return errno == EWOULDBLOCK ? 0 : fail_errno(err, "look for gVisor");
	if (write_bundle() < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, "prepare gVisor");

	AUTO_CLOSE int ready = ends[0];
	const pid_t keeper = fork();
	if (keeper == 0)
		keep_sandbox(alive, ends[1]);
	close(ends[1]);
	if (keeper < 0)
		return fail_errno(err, "start gVisor");
	if (read(ready, &byte, 1) == 1)
		return 0;

	AUTO_FREE char *log = file_read(AT_FDCWD, "log");
	return fail(err, "gVisor did not start: %.*s", log ? (int)strcspn(log, "\n") : 0,
		    log ? log : "");
}

/* NULL if a text is not UTF-8. */
static json_t *pack_words(char *const *words)
{
	AUTO_JSON json_t *all = json_array();

	for (; *words; words++)
		if (json_array_append_new(all, json_string(*words)) < 0)
			return NULL;
	return json_incref(all);
}

static void pass_signal(const char *pid_file, int number)
{
	AUTO_FREE char *pid = file_read(AT_FDCWD, pid_file);
	AUTO_FREE char *signal = xformat("%d", number);

	if (pid && fork() == 0) {
		execve(RUNSC_PROGRAM, RUNSC("kill", "--pid", pid, SANDBOX, signal), no_variables);
		_exit(1);
	}
}

/* runsc passes signals on only from a terminal. Returns in a child that they do not reach. */
static int stay_for_signals(const char *pid_file)
{
	static const int passed[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };
	sigset_t set;
	int number, status = 0;

	sigemptyset(&set);
	for (size_t i = 0; i < COUNT(passed); i++)
		sigaddset(&set, passed[i]);

	const pid_t child = sigprocmask(SIG_BLOCK, &set, NULL) < 0 ? -1 : fork();
	if (child <= 0)
		return child < 0 || setpgid(0, 0) < 0 ? -1 : sigprocmask(SIG_UNBLOCK, &set, NULL);
	closefrom(STDIN_FILENO);
	while (waitpid(child, &status, WNOHANG) == 0 && sigwait(&set, &number) == 0) {
		/* Until the command has started, there is only runsc to end. */
		if (number != SIGCHLD && file_exists(pid_file))
			pass_signal(pid_file, number);
		else if (number != SIGCHLD)
			kill(child, number);
	}
	unlink(pid_file);
	_exit(shell_status(status));
}

int gvisor_exec(char *const *argv, const struct strings *variables, const char *home,
		struct error *err)
{
	AUTO_JSON json_t *process =
		describe_process(pack_words(argv), pack_words(variables->item), home);

	if (!process)
		return fail(err,
			    "under runtime = gvisor, a command and its variables must be UTF-8");
	json_object_set_new(process, "terminal", json_boolean(isatty(STDIN_FILENO)));
	if ((mkdir(BUNDLE, 0700) < 0 && errno != EEXIST) || chdir(BUNDLE) < 0)
		return fail_errno(err, "enter " BUNDLE);
	if (start_sandbox(err) < 0)
		return -1;

	/* In a file, since anyone on the host can read a process's arguments. */
	AUTO_CLOSE int file = memfd_create("process", 0);
	AUTO_FREE char *path = xformat("/proc/self/fd/%d", file);
	AUTO_FREE char *pid_file = xformat(BUNDLE "/pid-%d", getpid());
	const bool has_terminal = isatty(STDIN_FILENO);
	if (file >= 0 && json_dumpfd(process, file, 0) == 0 &&
	    (has_terminal || stay_for_signals(pid_file) == 0))
		execve(RUNSC_PROGRAM,
		       RUNSC("exec", "--process", path, "--internal-pid-file",
			     has_terminal ? "" : pid_file, SANDBOX),
		       no_variables);
	return fail_errno(err, "run the command under gVisor");
}
