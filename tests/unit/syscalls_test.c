#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/base/syscall_list.h"
#include "lib/sys/filter.h"
#include "lib/sys/process.h"
#include "libexec/root/build/filter.h"
#include "tests/unit/policy_text.h"

static struct syscall_set shipped(const char *name)
{
	struct syscall_set set = { 0 };
	struct error err;

	assert_int_equal(syscall_list_load(from_tree, name, &set, &err), 0);
	return set;
}

static unsigned size_of(const char *name)
{
	const struct syscall_set set = shipped(name);
	unsigned count = 0;

	for (size_t i = 0; i < SYSCALL_MAX; i++)
		count += set.has[i];
	return count;
}

TEST(the_short_lists_are_as_short_as_promised)
{
	assert_in_range(size_of("strict"), 60, 92);
	assert_in_range(size_of("single"), 50, 60);
	assert_false(shipped("single").has[SYS_clone]);
	assert_false(shipped("strict").has[SYS_socket]);
}

TEST(each_list_lies_within_the_wider_ones)
{
	const struct syscall_set strict = shipped("strict"), single = shipped("single");
	const struct syscall_set dev = shipped("dev"), debug = shipped("debug");

	for (size_t i = 0; i < SYSCALL_MAX; i++) {
		assert_true(dev.has[i] || !(strict.has[i] || single.has[i]));
		assert_true(debug.has[i] || !dev.has[i]);
	}
	assert_true(debug.has[SYS_ptrace] && !dev.has[SYS_ptrace]);
}

TEST(no_setting_allows_a_forbidden_call)
{
	static const char *const promised[] = {
		"io_uring_setup", "bpf",    "mount",	       "setns",	      "finit_module",
		"kexec_load",	  "keyctl", "perf_event_open", "userfaultfd", "iopl",
	};

	for (size_t i = 0; i < COUNT(promised); i++) {
		AUTO_FREE char *text = xformat("[defaults]\nallow_syscalls = %s\n", promised[i]);

		assert_error(text, "1:2", "no setting can allow");
	}
	assert_policy("[defaults]\nallow_syscalls = PTRACE\n", "allow_syscalls=ptrace");
}

/* Runs `attempt` in a child that has the guard alone, and returns what it does. */
static int under_guard(int (*attempt)(void))
{
	struct error err;
	size_t size = 0;
	int status;
	AUTO_CLOSE int program = filter_compile_guard(false, &err);
	AUTO_FREE char *code =
		lseek(program, 0, SEEK_SET) < 0 ? NULL : file_read_fd(program, &size);
	const struct sock_fprog guard = { (unsigned short)(size / sizeof(struct sock_filter)),
					  (void *)code };
	const pid_t child = fork();

	if (child == 0)
		_exit(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || load_filter(&guard) < 0
			      ? 255
			      : attempt());
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFEXITED(status));
	return WEXITSTATUS(status);
}

/* With a bad type the kernel says EINVAL before it looks at the family, so nothing is made. */
static int count_families(void)
{
	int passed = 0;

	for (long family = 0; family < 300; family++)
		for (long upper = 0; upper < 2; upper++)
			passed += syscall(SYS_socket, family | upper << 32, 0x100 | SOCK_STREAM,
					  0) < 0 &&
				  errno == EINVAL;
	return passed;
}

static int try_bpf(void)
{
	return syscall(SYS_bpf, -1L, 0L, 0L) < 0 ? errno : 0;
}

TEST(the_guard_holds_without_any_list)
{
	assert_int_not_equal(try_bpf(), ENOSYS);
	assert_int_equal(under_guard(try_bpf), ENOSYS);
	assert_in_range(count_families(), 80, 600);
	assert_int_equal(under_guard(count_families), 2 * 4);
}

RUN_TESTS(T(the_short_lists_are_as_short_as_promised), T(each_list_lies_within_the_wider_ones),
	  T(no_setting_allows_a_forbidden_call), T(the_guard_holds_without_any_list))
