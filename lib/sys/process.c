#include "lib/sys/process.h"

#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int load_filter(const struct sock_fprog *filter)
{
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, filter);
}

/* These two report only what was there before, hence the second call. */
bool set_file_ids(uid_t uid, gid_t gid)
{
	setfsuid(uid);
	setfsgid(gid);
	return (uid_t)setfsuid(uid) == uid && (gid_t)setfsgid(gid) == gid;
}

void signals_unblock(void)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

void signals_reset(void)
{
	/* libc would pass over the two that it keeps for itself. All zeros is SIG_DFL. */
	for (int number = 1; number < NSIG; number++)
		syscall(SYS_rt_sigaction, number, (const uint64_t[4]){ 0 }, NULL, sizeof(uint64_t));
	signals_unblock();
}

int shell_status(int status)
{
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

uint64_t clock_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

uint64_t clock_ms(void)
{
	return clock_us() / 1000;
}

pid_t clone_with(struct clone_args *arguments)
{
	arguments->exit_signal = SIGCHLD;
	return (pid_t)syscall(SYS_clone3, arguments, sizeof(*arguments));
}
