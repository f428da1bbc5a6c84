#include "libexec/root/helper/undo.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <signal.h>
#include <string.h>
#include <sys/mount.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/store/holders.h"
#include "lib/store/limits.h"
#include "lib/sys/file.h"
#include "lib/sys/memfile_read.h"
#include "lib/sys/process.h"

#define HOLDERS_MS 2000
#define DELETED " (deleted)"

struct granted_mounts {
	const struct piece *pieces;
	size_t count;
};

static bool is_granted(const struct holders *holders, int fd, uint64_t mount)
{
	const struct granted_mounts *all = holders->context;

	(void)fd;
	for (size_t i = 0; i < all->count; i++)
		if (all->pieces[i].kind == PIECE_GRANTED && all->pieces[i].mount == mount)
			return true;
	return false;
}

static struct holders holders_of(const struct job *job, const struct granted_mounts *all)
{
	return (struct holders){ job->plan->fds[FD_CGROUP],
				 job->plan->init,
				 job->mounts.proc_self,
				 is_granted,
				 all,
				 false };
}

/* It may miss some; the unmount is the proof. */
static int signal_holders(const struct job *job, const struct piece *pieces, size_t size,
			  int signal)
{
	const struct granted_mounts all = { pieces, size / sizeof(*pieces) };
	const struct holders holders = holders_of(job, &all);
	const int count = holders_signal(&holders, signal);

	return count < 0 ? 1 : count;
}

/* A refit may have put another directory in the place of this one, and moved its entries there. */
static int reopen_replaced(const struct job *job, int parent)
{
	AUTO_FREE char *link = xformat("fd/%d", parent);
	char path[PATH_MAX] = "";
	struct stat status;

	if (fstat(parent, &status) < 0 || status.st_nlink ||
	    readlinkat(job->mounts.proc_self, link, path, sizeof(path) - 1) <
		    (ssize_t)strlen(DELETED))
		return -1;
	path[strlen(path) - strlen(DELETED)] = '\0';
	return open_resolved(AT_FDCWD, path, O_PATH | O_DIRECTORY,
			     RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
}

/* Returns 0 once the piece is gone, and with it all access through it. */
static int take_out(const struct job *job, const struct piece *piece, int parent)
{
	if (piece->kind == PIECE_PLACE) {
		if (unlinkat(parent, piece->name, AT_REMOVEDIR) < 0 && errno == ENOTDIR)
			unlinkat(parent, piece->name, 0);
		return 0;
	}

	const bool same = jail_mounts_holds(&job->mounts, parent, piece->name, piece->mount);

	/* If the host removes a mount point, the kernel detaches the mount with its users on it. */
	errno = ESTALE;
	if (!same)
		return piece->kind == PIECE_COVER ? 0 : -1;
	if (fchdir(parent) < 0)
		return -1;
	if (piece->kind != PIECE_COVER)
		return umount2(piece->name, UMOUNT_NOFOLLOW);
	/*
	 * The host may have replaced the file just now. If the cover is still there, the grant's
	 * own unmount fails, so nothing is missed.
	 */
	umount2(piece->name, UMOUNT_NOFOLLOW | MNT_DETACH);
	return 0;
}

static int take_out_inside(const struct job *job, const struct message *piece)
{
	const bool entered = jail_mounts_enter(&job->mounts) == 0;
	AUTO_CLOSE int successor = entered ? reopen_replaced(job, piece->fds[0]) : -1;
	const int result =
		entered ? take_out(job, &piece->piece, successor < 0 ? piece->fds[0] : successor)
			: -1;

	jail_mounts_leave(&job->mounts);
	return result;
}

/* Each piece is answered with MSG_DONE, until the monitor hangs up. */
int task_unmount(const struct job *job, struct message *done, struct error *err)
{
	size_t size = 0;
	AUTO_FREE struct piece *all = memfile_read(job->file, 0, &size);
	uint64_t deadline = UINT64_MAX;

	if (!all)
		return fail_errno(err, "read the grant's mounts");
	for (;;) {
		AUTO_MESSAGE struct message piece = { 0 };

		if (message_expect(PARENT_FD, MSG_PIECE, "the monitor", -1, &piece, err) < 0)
			return -1;
		for (; take_out_inside(job, &piece) < 0; usleep(1000)) {
			if (!job->order.number || errno != EBUSY || clock_ms() > deadline)
				return fail_errno(err, "unmount %s", piece.piece.name);
			if (deadline != UINT64_MAX)
				continue;
			done->result.number = (uint64_t)signal_holders(job, all, size, SIGKILL);
			deadline = clock_ms() + HOLDERS_MS;
		}
		message_close(&piece);
		if (message_send(PARENT_FD, done) < 0)
			return fail_errno(err, "answer the monitor");
	}
}

int task_warn(const struct job *job, struct message *done, struct error *err)
{
	size_t size = 0;
	AUTO_FREE struct piece *all = memfile_read(job->file, 0, &size);

	if (!all)
		return fail_errno(err, "read the grant's mounts");
	done->result.number = (uint64_t)signal_holders(job, all, size, SIGTERM);
	return 0;
}

int task_limits(const struct job *job, struct message *done, struct error *err)
{
	struct host host;
	struct jail_cgroups cgroups = { &host,
					job->access,
					&job->entry,
					job->plan->init,
					{ fcntl(job->plan->fds[FD_CGROUP], F_DUPFD_CLOEXEC, 0), -1,
					  -1, -1 } };

	host_probe(&host);
	if (job->order.number & LIMITS_LOWERED) {
		const struct holders holders = holders_of(job, NULL);

		done->result.number =
			(uint64_t)holders_shrink(&holders, access_limit(job->access, KEY_MEMORY));
	}
	return cgroups_follow(
		&cgroups, job->order.number & LIMITS_OF_ACCOUNT ? CGROUP_ALL : CGROUP_JAIL, err);
}
