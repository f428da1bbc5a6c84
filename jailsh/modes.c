/*
 * In a jail with a writable share, no file can be given a set-id bit: the host would honour it. A
 * filter cannot tell a file from a directory, whose set-gid bit shared projects need. So a chmod
 * with either bit comes to a thread of the init, which has the agent's own rights and no more. It
 * opens the target, and changes the mode through that descriptor, so no rename can mislead it.
 */
#include <limits.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "jailsh/jailsh.h"
#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/process.h"
#include "lib/text.h"

#define FCHMODAT2 452

struct watch {
	const struct sock_fprog *guard;
	sem_t guarded, listening;
	int problem;
	int listener;
};

/* Any of the chmod calls, in the shape of the most general one. */
struct change {
	int dir;
	uint64_t path; /* an address in the caller, or 0 for `dir` itself */
	mode_t mode;
	unsigned flags;
};

static struct change decode(const struct seccomp_data *call)
{
	const __u64 *a = call->args;

	if (call->nr == SYS_fchmod)
		return (struct change){ (int)a[0], 0, (mode_t)a[1], AT_EMPTY_PATH };
	if (call->nr == SYS_fchmodat || call->nr == FCHMODAT2)
		return (struct change){ (int)a[0], a[1], (mode_t)a[2],
					call->nr == FCHMODAT2 ? (unsigned)a[3] : 0 };
	return (struct change){ AT_FDCWD, a[0], (mode_t)a[1], 0 };
}

static int read_path(pid_t caller, uint64_t address, char path[PATH_MAX])
{
	AUTO_FREE char *name = xformat("/proc/%d/mem", caller);
	AUTO_CLOSE int memory = open(name, O_RDONLY | O_CLOEXEC);
	const ssize_t got = memory < 0 ? -1 : pread(memory, path, PATH_MAX, (off_t)address);

	errno = got < 0 ? EPERM : ENAMETOOLONG;
	return got > 0 && memchr(path, '\0', (size_t)got) ? 0 : -1;
}

static int open_theirs(pid_t caller, int fd)
{
	AUTO_FREE char *name = fd == AT_FDCWD ? xformat("/proc/%d/cwd", caller)
					      : xformat("/proc/%d/fd/%d", caller, fd);

	return open(name, O_PATH | O_CLOEXEC);
}

static int open_target(pid_t caller, const struct change *change)
{
	char path[PATH_MAX] = "";
	uint64_t fd;

	if (change->path && read_path(caller, change->path, path) < 0)
		return -1;

	/* libc's way to change a file by descriptor. Here, "self" would be the init. */
	const char *own = text_after(path, "/proc/self/fd/");
	if (own && text_number(own, &fd) && fd <= INT_MAX)
		return open_theirs(caller, (int)fd);

	AUTO_CLOSE int dir = open_theirs(caller, path[0] == '/' ? AT_FDCWD : change->dir);
	if (dir < 0 || (!path[0] && change->flags & AT_EMPTY_PATH))
		return take_fd(&dir);
	return open_resolved(dir, path,
			     O_PATH | (change->flags & AT_SYMLINK_NOFOLLOW ? O_NOFOLLOW : 0),
			     RESOLVE_NO_MAGICLINKS);
}

static int carry_out(const struct seccomp_notif *request)
{
	const struct change change = decode(&request->data);
	AUTO_CLOSE int target = open_target((pid_t)request->pid, &change);
	struct stat status;

	if (target < 0 || fstat(target, &status) < 0)
		return -1;

	AUTO_FREE char *name = xformat("/proc/self/fd/%d", target);
	errno = EOPNOTSUPP;
	return S_ISLNK(status.st_mode)
		       ? -1
		       : chmod(name, change.mode & (S_ISDIR(status.st_mode) ? 07777 : 01777));
}

static void *serve(void *context)
{
	struct watch *watch = context;

	watch->problem = load_filter(watch->guard) < 0 ? errno : 0;
	sem_post(&watch->guarded);
	TEMP_FAILURE_RETRY(sem_wait(&watch->listening));
	for (;;) {
		struct seccomp_notif request = { 0 };

		if (ioctl(watch->listener, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0) {
			if (errno != EINTR && errno != ENOENT)
				_exit(1);
			continue;
		}

		struct seccomp_notif_resp answer = { .id = request.id };
		answer.error = carry_out(&request) < 0 ? -errno : 0;
		ioctl(watch->listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
	}
}

int watch_modes(struct confinement *jail)
{
	static struct watch watch;
	pthread_t thread;

	if (jail->modes.len == 0)
		return 0;
	watch.guard = &jail->guard;
	/* The thread comes first, so that it is not under the filter that it serves. */
	if (sem_init(&watch.guarded, 0, 0) < 0 || sem_init(&watch.listening, 0, 0) < 0 ||
	    (errno = pthread_create(&thread, NULL, serve, &watch)) ||
	    TEMP_FAILURE_RETRY(sem_wait(&watch.guarded)) < 0 || (errno = watch.problem))
		return -1;
	watch.listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
				      SECCOMP_FILTER_FLAG_NEW_LISTENER |
					      SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
				      &jail->modes);
	return watch.listener < 0 ? -1 : sem_post(&watch.listening);
}
