#include "libexec/root/owner/detach.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/sys/cgroup.h"
#include "lib/sys/file.h"
#include "lib/sys/memfile.h"
#include "lib/sys/presence.h"
#include "lib/sys/process.h"
#include "lib/sys/spawn.h"

#define IOPRIO_OF_PROCESS 1

/* A jail's monitor inherits them from `run`. Those of PID 1 are what a service gets. */
static int reset_limits(void)
{
	for (unsigned resource = 0; resource < RLIM_NLIMITS; resource++) {
		struct rlimit usual, now;

		if (prlimit(1, resource, NULL, &usual) < 0 || getrlimit(resource, &now) < 0)
			return -1;
		if (resource == RLIMIT_NOFILE)
			usual = (struct rlimit){ 1024, now.rlim_max < 4096 ? 4096 : now.rlim_max };
		if (resource != RLIMIT_CORE && setrlimit(resource, &usual) < 0)
			return -1;
	}
	return 0;
}

/* Starved of processor or disk, we would keep our locks from everyone's logins. */
static int reset_priorities(void)
{
	AUTO_FREE char *oom = file_read(AT_FDCWD, "/proc/1/oom_score_adj");
	cpu_set_t all;

	memset(&all, 0xff, sizeof(all));
	errno = 0;

	const int nice = getpriority(PRIO_PROCESS, 1);
	if (errno || !oom || sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 }) < 0 ||
	    setpriority(PRIO_PROCESS, 0, nice) < 0 || sched_setaffinity(0, sizeof(all), &all) < 0 ||
	    syscall(SYS_ioprio_set, IOPRIO_OF_PROCESS, 0, 0) < 0)
		return -1;
	return file_write(AT_FDCWD, "/proc/self/oom_score_adj", oom[0] == '-' ? "0" : oom);
}

/* systemd lets her freeze and kill what is in her own cgroups. */
static int leave_her_cgroup(struct error *err)
{
	AUTO_FREE char *unit = xformat("agentjail-owner-%d.scope", getpid());
	AUTO_FREE char *pids = xformat("PIDs=%d", getpid());

	if (!file_exists(SYSTEMD_MARK))
		return 0;
	return spawn_run(ARGV(SCOPE_PATH, unit, "Slice=system.slice", pids), NULL, err);
}

int detach_process(struct error *err)
{
	signals_reset();
	umask(022);
	if (signal(SIGTSTP, SIG_IGN) == SIG_ERR || signal(SIGTTOU, SIG_IGN) == SIG_ERR ||
	    signal(SIGTTIN, SIG_IGN) == SIG_ERR || setresgid(0, 0, 0) < 0 ||
	    setresuid(0, 0, 0) < 0 || chdir("/") < 0 || reset_limits() < 0 ||
	    reset_priorities() < 0)
		return fail_errno(err, "prepare the owner program");
	return leave_her_cgroup(err);
}

int detach_input(bool reads, struct error *err)
{
	size_t length = 0;
	AUTO_FREE char *text = reads ? file_read_fd(STDIN_FILENO, &length) : xstrdup("");
	AUTO_CLOSE int file = text ? memfile_make(text, length) : -1;

	return file < 0 || lseek(file, 0, SEEK_SET) < 0 ? fail_errno(err, "read stdin")
							: take_fd(&file);
}

static void pass_on(int file, int to)
{
	char buffer[65536];
	off_t at = 0;

	for (ssize_t got; (got = pread(file, buffer, sizeof(buffer), at)) > 0; at += got)
		if (file_write_fd(to, buffer, (size_t)got) < 0)
			return;
}

int detach_run(char *const *argv, char *const *environment, int input, struct error *err)
{
	AUTO_CLOSE int output = memfile_make(NULL, 0);
	AUTO_CLOSE int errors = memfile_make(NULL, 0);
	int status = 0;

	const pid_t child = output < 0 || errors < 0 ? -1 : fork();
	if (child == 0) {
		if (setsid() >= 0 && dup2(input, STDIN_FILENO) >= 0 &&
		    dup2(output, STDOUT_FILENO) >= 0 && dup2(errors, STDERR_FILENO) >= 0)
			execve(CLI_PATH, argv, environment);
		_exit(127);
	}
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return fail_errno(err, "run %s", CLI_PATH);
	pass_on(output, STDOUT_FILENO);
	pass_on(errors, STDERR_FILENO);
	return shell_status(status);
}
