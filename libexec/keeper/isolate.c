#include "libexec/keeper/isolate.h"

#include <linux/sched.h>
#include <signal.h>
#include <sys/capability.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/syscall_list.h"
#include "lib/proto/message.h"
#include "lib/sys/file.h"
#include "lib/sys/installed.h"
#include "lib/sys/mount_new.h"
#include "lib/sys/mounts.h"
#include "lib/sys/process.h"
#include "lib/sys/sandbox.h"
#include "libexec/keeper/keeper.h"

#define MEMORY_MAX GIB
#define INERT (MOUNT_PLAIN | MOUNT_ATTR_NOEXEC)

/* It is the account's, under a parent that only root can enter. The lock lasts until we exit. */
static int open_repository(const struct keeper_order *order, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/%s.git", HISTORY_DIR, order->account);

	if (dir_ensure(HISTORY_DIR, 0700, err) < 0 || dir_ensure(path, 0700, err) < 0)
		return -1;

	AUTO_CLOSE int dir = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (dir < 0 || fchown(dir, order->uid, order->gid) < 0)
		return fail_errno(err, "open %s", path);
	/* A reader can wait in a pager for as long as it likes. */
	if (order->task > KEEPER_RESOLVE && TEMP_FAILURE_RETRY(flock(dir, LOCK_EX)) < 0)
		return fail_errno(err, "lock %s", path);
	return take_fd(&dir);
}

static int place(const char *path, int mount)
{
	return mkdir(path, 0700) < 0 ? -1 : mount_attach_path(mount, path);
}

static int enter_root(const struct keeper_order *order, struct error *err)
{
	const bool writes = order->task > KEEPER_RESOLVE;
	AUTO_CLOSE int workspace = mount_copy(AT_FDCWD, order->workspace,
					      INERT | (writes ? 0 : MOUNT_ATTR_RDONLY), -1);

	if (workspace < 0)
		return fail_errno(err, "open %s", order->workspace);

	const int lock = open_repository(order, err);
	if (lock < 0 || dir_ensure(RUN_DIR, 0700, err) < 0 || dir_ensure(STAGE_DIR, 0700, err) < 0)
		return -1;

	AUTO_CLOSE int repository =
		mount_copy(lock, "", INERT | (writes ? 0 : MOUNT_ATTR_RDONLY), -1);
	AUTO_CLOSE int root = mount_new("tmpfs", "mode=755 size=4k", INERT);
	if (repository < 0 || root < 0 || sandbox_enter_root(root) < 0 ||
	    place(WORKSPACE, workspace) < 0 || place(REPOSITORY, repository) < 0)
		return fail_errno(err, "leave the host's files");
	return lock;
}

/* Just the ids that files in a workspace can have, each as itself. */
static int write_map(int proc, pid_t child, const char *name, const uint32_t *own, size_t count,
		     uint32_t base)
{
	AUTO_FREE char *path = xformat("%d/%s", child, name);
	AUTO_FREE char *map = xformat("%u %u %u\n", base, base, RANGE_SIZE);

	for (size_t i = 0; i < count; i++)
		xappend(&map, "%u %u 1\n", own[i], own[i]);
	return file_write(proc, path, map);
}

/* The parent stays root, and only holds the lock. */
__attribute__((noreturn)) static void attend(pid_t child, int proc,
					     const struct keeper_order *order, int go)
{
	if (write_map(proc, child, "uid_map", &order->uid, 1, order->base) == 0 &&
	    write_map(proc, child, "gid_map", order->groups, order->group_count, order->base) == 0)
		file_write_fd(go, "", 1);
	close(go);
	close(PARENT_FD);
	_exit(TEMP_FAILURE_RETRY(waitpid(child, NULL, 0)) < 0);
}

/* The agent can chmod its files to 0. These capabilities reach only the agent's own files. */
static int keep_file_capabilities(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	const uint32_t kept = 1U << CAP_DAC_OVERRIDE | 1U << CAP_FOWNER;

	return capset(&header, (struct __user_cap_data_struct[2]){ { kept, kept, 0 } });
}

int isolate(const struct keeper_order *order, struct error *err)
{
	AUTO_CLOSE int proc = open("/proc", O_PATH | O_CLOEXEC);
	struct syscall_set allowed = { 0 };
	int go[2];
	char byte;

	umask(077);
	if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) < 0 ||
	    setrlimit(RLIMIT_AS, &(struct rlimit){ MEMORY_MAX, MEMORY_MAX }) < 0 ||
	    pipe2(go, O_CLOEXEC) < 0)
		return fail_errno(err, "prepare the keeper");
	if (syscall_list_load(installed_read, "keeper", &allowed, err) < 0)
		return -1;

	/* A directory of the host's would be a way out, so the child closes this. */
	AUTO_CLOSE int lock = enter_root(order, err);
	if (lock < 0)
		return -1;

	const pid_t child = clone_with(&(struct clone_args){ .flags = CLONE_NEWUSER });
	if (child > 0)
		attend(child, proc, order, go[1]);
	close(go[1]);
	errno = child < 0 ? errno : EPERM;
	if (child < 0 || read(go[0], &byte, 1) != 1 || sandbox_become(order->uid, order->gid) < 0 ||
	    keep_file_capabilities() < 0 || sandbox_filter(&allowed, NULL) < 0)
		return fail_errno(err, "give up root");
	close(go[0]);
	return 0;
}
