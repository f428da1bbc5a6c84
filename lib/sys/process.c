#include "lib/sys/process.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void signals_reset(void)
{
	/* libc would pass over the two that it keeps for itself. All zeros is SIG_DFL. */
	for (int number = 1; number < NSIG; number++)
		syscall(SYS_rt_sigaction, number, (const uint64_t[4]){ 0 }, NULL, sizeof(uint64_t));
	sigprocmask(SIG_SETMASK, &(sigset_t){ 0 }, NULL);
}

uint64_t clock_read_us(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

uint64_t clock_us(void)
{
	return clock_read_us(CLOCK_MONOTONIC);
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

void interrupt(int number)
{
	(void)number;
}

void interrupt_sleeps(bool on)
{
	const struct timeval often = { 0, on ? 10000 : 0 };

	if (on)
		(void)signal(SIGALRM, interrupt);
	setitimer(ITIMER_REAL, &(struct itimerval){ often, often }, NULL);
}

void process_await_init(pid_t init)
{
	for (pid_t ended = 0; ended >= 0 && ended != init;)
		ended = (pid_t)TEMP_FAILURE_RETRY(wait(NULL));
}
