#include "libexec/root/helper/program.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/sys/file.h"
#include "lib/sys/process.h"
#include "lib/sys/sandbox.h"
#include "lib/sys/spawn.h"
#include "lib/sys/trusted.h"

__attribute__((noreturn)) static void become(const struct program *program, enum mac mac)
{
	char *const argv[] = { (char *)program->path, NULL };
	char *const environment[] = { "PATH=" SYSTEM_PATH,
				      program->id ? "HOME=/nonexistent" : "HOME=/root",
				      "LANG=C.UTF-8", NULL };

	signals_reset();
	umask(077);
	if (dup2(program->input, STDIN_FILENO) >= 0 && dup2(program->output, STDOUT_FILENO) >= 0 &&
	    (mac != MAC_SELINUX ||
	     file_write(AT_FDCWD, "/proc/self/attr/exec",
			xformat("system_u:system_r:%s:s0", program->domain)) == 0) &&
	    (program->id ? sandbox_become(program->id, program->id)
			 : prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0)) == 0) {
		closefrom(STDERR_FILENO + 1);
		execve(program->path, argv, environment);
	}
	_exit(127);
}

int program_run(const struct job *job, const struct program *program, struct error *err)
{
	AUTO_CLOSE int pidfd = -1;
	int status = 0;

	if (file_check_trusted(program->path, err) < 0)
		return -1;

	const pid_t pid = clone_with(&(struct clone_args){ .flags = CLONE_NEWPID | CLONE_PIDFD,
							   .pidfd = (uintptr_t)&pidfd });
	if (pid == 0)
		become(program, job->plan->mac);
	if (pid < 0)
		return fail_errno(err, "start %s", program->path);
	/* The program may outlast the jail, of which we must then keep nothing alive. */
	for (size_t i = 0; i < HELPER_FDS; i++)
		close(job->plan->fds[i]);
	if (poll(&(struct pollfd){ pidfd, POLLIN, 0 }, 1, program->seconds * 1000) != 1) {
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
		return fail(err, "it ran for %d seconds", program->seconds);
	}
	waitpid(pid, &status, 0);
	return status ? fail(err, "it ended with status %d", shell_status(status)) : 0;
}
