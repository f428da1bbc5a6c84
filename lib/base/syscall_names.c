#include "lib/base/syscall_names.h"

#include <seccomp.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/guess.h"
#include "lib/base/text.h"

/* clang-format off */
const char *const forbidden_syscalls[] = {
	/* Large parts of the kernel, some of which act without making system calls. */
	"io_uring_setup", "io_uring_enter", "io_uring_register", "bpf", "perf_event_open",
	"userfaultfd", "add_key", "keyctl", "request_key",
	/* Mounts, and ways around them. */
	"mount", "umount", "umount2", "pivot_root", "chroot", "fsopen", "fsconfig", "fsmount",
	"fspick", "move_mount", "open_tree", "open_tree_attr", "mount_setattr", "open_by_handle_at",
	/* Namespaces. A filter cannot see the flags of clone3; libc falls back to clone. */
	"setns", "clone3",
	/* The kernel itself, and the machine. */
	"init_module", "finit_module", "delete_module", "kexec_load", "kexec_file_load", "reboot",
	"ioperm", "iopl", "swapon", "swapoff", "acct", "syslog", "quotactl", "quotactl_fd",
	"settimeofday", "clock_settime", "vhangup", "lookup_dcookie", "fanotify_init",
	"lsm_set_self_attr",
	/* Foreign ABIs. */
	"modify_ldt", "uselib", "vm86", "vm86old", "socketcall", "ipc",
	NULL,
};

/* clang-format on */

/* Calls that libseccomp 2.5 may not know. Their numbers are the same on every architecture. */
static const struct {
	const char *name;
	int number;
} recent[] = {
	{ "close_range", 436 },
	{ "openat2", 437 },
	{ "pidfd_getfd", 438 },
	{ "faccessat2", 439 },
	{ "process_madvise", 440 },
	{ "epoll_pwait2", 441 },
	{ "mount_setattr", 442 },
	{ "quotactl_fd", 443 },
	{ "landlock_create_ruleset", 444 },
	{ "landlock_add_rule", 445 },
	{ "landlock_restrict_self", 446 },
	{ "memfd_secret", 447 },
	{ "process_mrelease", 448 },
	{ "futex_waitv", 449 },
	{ "set_mempolicy_home_node", 450 },
	{ "cachestat", 451 },
	{ "fchmodat2", 452 },
	{ "map_shadow_stack", 453 },
	{ "futex_wake", 454 },
	{ "futex_wait", 455 },
	{ "futex_requeue", 456 },
	{ "statmount", 457 },
	{ "listmount", 458 },
	{ "lsm_get_self_attr", 459 },
	{ "lsm_set_self_attr", 460 },
	{ "lsm_list_modules", 461 },
	{ "mseal", 462 },
	{ "setxattrat", 463 },
	{ "getxattrat", 464 },
	{ "listxattrat", 465 },
	{ "removexattrat", 466 },
	{ "open_tree_attr", 467 },
	{ "file_getattr", 468 },
	{ "file_setattr", 469 },
};

int syscall_number(const char *name)
{
	for (size_t i = 0; i < COUNT(recent); i++)
		if (text_equal(name, recent[i].name))
			return recent[i].number;

	const int number = seccomp_syscall_resolve_name(name);
	return number < SYSCALL_MAX ? number : __NR_SCMP_UNDEF;
}

char *syscall_name(int number)
{
	for (size_t i = 0; i < COUNT(recent); i++)
		if (recent[i].number == number)
			return xstrdup(recent[i].name);
	return seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number);
}

int syscall_check_name(const char *name, struct error *err)
{
	struct guess guess = { .word = name };

	if (syscall_number(name) != __NR_SCMP_ERROR)
		return 0;
	for (int number = 0; number < SYSCALL_MAX; number++) {
		AUTO_FREE char *known = syscall_name(number);

		if (known)
			guess_offer(&guess, known);
	}
	return fail(err, "\"%.60s\" is not a system call%s", name,
		    guess.hint[0] ? guess.hint : "; use the name that strace shows");
}

bool syscall_is_forbidden(const char *name)
{
	return text_among(name, forbidden_syscalls, COUNT(forbidden_syscalls) - 1);
}
