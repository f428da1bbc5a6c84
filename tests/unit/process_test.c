#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "lib/process.h"
#include "tests/unit/unit.h"

struct sighting {
	pid_t pid;
	sigset_t blocked;
};

static int look_around(void *sighting)
{
	struct sighting *seen = sighting;

	seen->pid = getpid();
	sigprocmask(SIG_BLOCK, NULL, &seen->blocked);
	return 7;
}

static void assert_only_usr1_is_blocked(void)
{
	sigset_t blocked;

	sigprocmask(SIG_BLOCK, NULL, &blocked);
	assert_true(sigismember(&blocked, SIGUSR1));
	assert_false(sigismember(&blocked, SIGALRM));
}

static void block_only_usr1(void)
{
	sigset_t one;

	sigemptyset(&one);
	sigaddset(&one, SIGUSR1);
	sigprocmask(SIG_SETMASK, &one, NULL);
}

TEST(a_brief_child_writes_our_memory_and_takes_no_signal)
{
	struct sighting seen = { 0 };
	int status;

	block_only_usr1();

	const pid_t child = child_run_briefly(0, look_around, &seen);
	assert_int_equal(seen.pid, child);
	assert_true(sigismember(&seen.blocked, SIGALRM));
	assert_only_usr1_is_blocked();
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(shell_status(status), 7);
}

TEST(a_brief_child_that_cannot_start_leaves_the_cause_and_our_signals)
{
	struct sighting seen = { 0 };

	block_only_usr1();
	assert_int_equal(child_run_briefly(CLONE_NEWUSER | CLONE_FS, look_around, &seen), -1);
	assert_int_equal(errno, EINVAL);
	assert_int_equal(seen.pid, 0);
	assert_only_usr1_is_blocked();
}

static int be_killed(void *unused)
{
	(void)unused;
	return kill(getpid(), SIGKILL);
}

static int status_after(int (*work)(void *), sighandler_t on_child)
{
	const pid_t caller = fork();
	int status;

	if (caller == 0) {
		if (signal(SIGCHLD, on_child) == SIG_ERR)
			_exit(2);
		_exit(child_run_briefly(0, work, &(struct sighting){ 0 }) < 0);
	}
	assert_int_equal(waitpid(caller, &status, 0), caller);
	return shell_status(status);
}

TEST(a_brief_child_that_is_killed_takes_its_caller_along)
{
	assert_int_equal(status_after(look_around, SIG_DFL), 0);
	assert_int_equal(status_after(be_killed, SIG_DFL), 128 + SIGKILL);
}

TEST(it_does_so_too_where_its_status_cannot_be_had)
{
	assert_int_equal(status_after(look_around, SIG_IGN), 0);
	assert_int_equal(status_after(be_killed, SIG_IGN), 128 + SIGKILL);
}

RUN_TESTS(T(a_brief_child_that_is_killed_takes_its_caller_along),
	  T(it_does_so_too_where_its_status_cannot_be_had),
	  T(a_brief_child_writes_our_memory_and_takes_no_signal),
	  T(a_brief_child_that_cannot_start_leaves_the_cause_and_our_signals))
