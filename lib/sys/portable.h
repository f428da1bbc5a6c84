/*
 * What glibc 2.31 and the headers of Linux 5.10 lack. The Makefile puts this file
 * ahead of every other. The calls are ours on every host, so that all hosts run the same code.
 */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>
/* Only after sys/mount.h. */
#include <linux/mount.h>

/* From 424 on, a call has the same number on every architecture. */
#define pidfd_send_signal(...) ((int)syscall(424, __VA_ARGS__))
#define open_tree(...) ((int)syscall(428, __VA_ARGS__))
#define move_mount(...) ((int)syscall(429, __VA_ARGS__))
#define fsopen(...) ((int)syscall(430, __VA_ARGS__))
#define fsconfig(...) ((int)syscall(431, __VA_ARGS__))
#define fsmount(...) ((int)syscall(432, __VA_ARGS__))
#define fspick(...) ((int)syscall(433, __VA_ARGS__))
#define pidfd_open(...) ((int)syscall(434, __VA_ARGS__))
#define close_range(...) ((int)syscall(436, __VA_ARGS__))
#define CALL_OPENAT2 437
#define openat2(...) ((int)syscall(CALL_OPENAT2, __VA_ARGS__))
#define pidfd_getfd(...) ((int)syscall(438, __VA_ARGS__))
#define faccessat2(...) ((int)syscall(439, __VA_ARGS__))
#define mount_setattr(...) ((int)syscall(442, __VA_ARGS__))
#define quotactl_fd(...) ((int)syscall(443, __VA_ARGS__))
#define landlock_create_ruleset(...) ((int)syscall(444, __VA_ARGS__))
#define landlock_add_rule(...) ((int)syscall(445, __VA_ARGS__))
#define landlock_restrict_self(...) ((int)syscall(446, __VA_ARGS__))

#ifndef MOUNT_ATTR_SIZE_VER0
struct mount_attr {
	uint64_t attr_set, attr_clr, propagation, userns_fd;
};
#define MOUNT_ATTR_IDMAP 0x100000U
#endif
#ifndef MOUNT_ATTR_NOSYMFOLLOW
#define MOUNT_ATTR_NOSYMFOLLOW 0x200000U
#endif
#ifndef CLOSE_RANGE_CLOEXEC
#define CLOSE_RANGE_CLOEXEC (1U << 2)
#endif
#ifndef CLONE_NEWTIME
#define CLONE_NEWTIME 0x80
#endif
#ifndef SECCOMP_ADDFD_FLAG_SEND
#define SECCOMP_ADDFD_FLAG_SEND (1UL << 1)
#endif
#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif

#define FILESYSTEM_FUSE 0x65735546

/* Without this function, which came in Linux 6.4, arm64 lists BPF LSM but attaches nothing. */
#ifdef __aarch64__
#define BPF_LSM_NEEDS "register_ftrace_direct"
#else
#define BPF_LSM_NEEDS ""
#endif

#if !__GLIBC_PREREQ(2, 34)
/* As glibc's does, it stops the program if it fails. */
#define closefrom(first) (close_range(first, ~0U, 0) < 0 ? __builtin_trap() : (void)0)
#endif

#if !__GLIBC_PREREQ(2, 32)
/* Only the errors that we log or test for. */
static inline const char *strerrorname_np(int number)
{
	/* clang-format off */
#define NAMED(name) [name] = #name
	static const char *const names[] = {
		NAMED(EACCES), NAMED(EADDRINUSE), NAMED(EADDRNOTAVAIL), NAMED(EAFNOSUPPORT), NAMED(EAGAIN),
		NAMED(EBADF), NAMED(EBUSY), NAMED(ECONNABORTED), NAMED(ECONNREFUSED), NAMED(ECONNRESET),
		NAMED(EEXIST), NAMED(EFAULT), NAMED(EHOSTDOWN), NAMED(EHOSTUNREACH), NAMED(EINVAL), NAMED(EIO),
		NAMED(ELOOP), NAMED(EMFILE), NAMED(ENETDOWN), NAMED(ENETUNREACH), NAMED(ENOENT), NAMED(ENOEXEC),
		NAMED(ENOMEM), NAMED(ENOSPC), NAMED(ENOSYS), NAMED(ENOTTY), NAMED(ENXIO), NAMED(EOPNOTSUPP),
		NAMED(EPERM), NAMED(EPIPE), NAMED(EPROTO), NAMED(EPROTONOSUPPORT), NAMED(EROFS), NAMED(ESRCH),
		NAMED(ETIMEDOUT), NAMED(EXDEV),
	};
#undef NAMED
	/* clang-format on */
	return (size_t)number < sizeof(names) / sizeof(*names) && names[number] ? names[number]
										: "unknown";
}
#endif
