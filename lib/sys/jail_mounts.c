#include "lib/sys/jail_mounts.h"

#include <sched.h>
#include <sys/fanotify.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/sys/file.h"
#include "lib/sys/mounts.h"

int jail_mounts_enter(const struct jail_mounts *mounts)
{
	return setns(mounts->jail, CLONE_NEWNS);
}

void jail_mounts_leave(const struct jail_mounts *mounts)
{
	const int problem = errno;

	/* If we stayed in the jail's mounts, we would write the log into the agent's files. */
	if (setns(mounts->host, CLONE_NEWNS) < 0)
		_exit(1);
	errno = problem;
}

int jail_mounts_mask(const struct jail_mounts *mounts, int place)
{
	struct stat status;

	if (place < 0 || fstat(place, &status) < 0)
		return -1;
	return mount_copy(mounts->pins, S_ISDIR(status.st_mode) ? "closed-dir" : "closed-file",
			  MOUNT_READ_ONLY, -1);
}

int jail_mounts_pin(const struct jail_mounts *mounts, int place)
{
	struct stat status = { 0 };
	const int looked = fstat(place, &status);
	AUTO_FREE char *name = xformat("%lx:%lx", status.st_dev, status.st_ino);

	if (looked < 0 || mkdirat(mounts->pins, name, 0) < 0)
		return errno == EEXIST ? 0 : -1;

	AUTO_CLOSE int spot = open_beneath(mounts->pins, name, O_PATH);
	AUTO_CLOSE int mask = jail_mounts_mask(mounts, spot);
	AUTO_CLOSE int copy =
		mask < 0 ? -1 : mount_copy(place, "", MOUNT_READ_ONLY | MOUNT_RECURSIVE, -1);
	return mount_attach(copy, spot) < 0 ? -1 : mount_attach(mask, copy);
}

uint64_t jail_mounts_id(const struct jail_mounts *mounts, int fd)
{
	AUTO_FREE char *name = xformat("fdinfo/%d", fd);
	uint64_t id = 0;

	/* Unlike statx, this asks nothing of the file's own filesystem. */
	file_number(mounts->proc_self, name, "mnt_id:", &id);
	return id;
}

bool jail_mounts_holds(const struct jail_mounts *mounts, int parent, const char *name, uint64_t id)
{
	AUTO_CLOSE int there = open_beneath(parent, name, O_PATH | O_NOFOLLOW);

	return there >= 0 && jail_mounts_id(mounts, there) == id;
}

int mount_mark(int group, int mount)
{
	if (group < 0 || fanotify_mark(group, FAN_MARK_ADD | FAN_MARK_MOUNT,
				       FAN_OPEN_PERM | FAN_ONDIR, mount, ".") == 0)
		return 0;
	return errno == ENOTDIR ? 0 : -1;
}
