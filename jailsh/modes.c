/*
 * In a jail with a writable share, no file can be given a set-id bit: the host would honour it. A
 * filter cannot tell a file from a directory, whose set-gid bit shared projects need. So a chmod
 * with either bit comes to the init's deputy, which has the agent's own rights and no more. It
 * opens the target, and changes the mode through that descriptor, so no rename can mislead it.
 */
#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "jailsh/jailsh.h"
#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/text.h"

#define FCHMODAT2 452

/* Any of the chmod calls, in the shape of the most general one. */
struct change {
	int dir;
	uint64_t path; /* an address in the caller, or 0 for `dir` itself */
	mode_t mode;
	unsigned flags;
};

static struct change decode(const struct mode_change *call)
{
	const uint64_t *a = call->arguments;

	if (call->number == SYS_fchmod)
		return (struct change){ (int)a[0], 0, (mode_t)a[1], AT_EMPTY_PATH };
	if (call->number == SYS_fchmodat || call->number == FCHMODAT2)
		return (struct change){ (int)a[0], a[1], (mode_t)a[2],
					call->number == FCHMODAT2 ? (unsigned)a[3] : 0 };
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

int change_mode(const struct mode_change *call)
{
	const struct change change = decode(call);
	AUTO_CLOSE int target = open_target(call->caller, &change);
	struct stat status;

	if (target < 0 || fstat(target, &status) < 0)
		return -1;

	AUTO_FREE char *name = xformat("/proc/self/fd/%d", target);
	errno = EOPNOTSUPP;
	return S_ISLNK(status.st_mode)
		       ? -1
		       : chmod(name, change.mode & (S_ISDIR(status.st_mode) ? 07777 : 01777));
}
