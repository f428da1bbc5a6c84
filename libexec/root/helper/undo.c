#include "libexec/root/helper/undo.h"

#include <fcntl.h>
#include <sys/mount.h>

#include "lib/base/cleanup.h"
#include "lib/store/limits.h"
#include "lib/sys/memfile.h"
#include "lib/sys/process.h"
#include "libexec/root/helper/holders.h"

#define HOLDERS_MS 2000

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
	const int result = jail_mounts_enter(&job->mounts) < 0
				   ? -1
				   : take_out(job, &piece->piece, piece->fds[0]);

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
			done->result.number = (uint64_t)holders_kill(job, all, size / sizeof(*all));
			deadline = clock_ms() + HOLDERS_MS;
		}
		message_close(&piece);
		if (message_send(PARENT_FD, done) < 0)
			return fail_errno(err, "answer the monitor");
	}
}

int task_limits(const struct job *job, struct message *done, struct error *err)
{
	struct host host;
	struct jail_cgroups cgroups = { &host,
					job->access,
					&job->entry,
					job->plan->init,
					{ fcntl(job->plan->fds[FD_CGROUP], F_DUPFD_CLOEXEC, 0), -1,
					  -1 } };

	host_probe(&host);
	done->result.number = job->order.number ? (uint64_t)holders_shrink(job) : 0;
	return cgroups_follow(&cgroups, err);
}
