#include "libexec/root/monitor/grant_mounts.h"

#include "lib/base/cleanup.h"
#include "lib/sys/loop.h"
#include "lib/sys/memfile.h"
#include "lib/sys/pause.h"
#include "libexec/root/monitor/covers.h"
#include "libexec/root/monitor/deputy.h"
#include "libexec/root/monitor/disks.h"
#include "libexec/root/monitor/jail.h"
#include "libexec/root/monitor/partings.h"
#include "libexec/root/monitor/tasks.h"

int jail_pause(struct pause *pause, struct error *err)
{
	deputy_settle();
	partings_release(0);
	return pause_begin(jail->fds[FD_CGROUP], jail->id, pause, err);
}

void jail_resume(struct pause *pause)
{
	if (!loop_ended())
		pause_end(jail->fds[FD_CGROUP], jail->id, pause);
	close_fd(&pause->lock);
}

static int put_in(const struct grant_order *grant, struct pieces *pieces, struct error *err)
{
	AUTO_HELPER struct helper helper = HELPER_INIT;
	struct message answer = { 0 };
	int result =
		task_start(&helper, &(struct task_order){ TASK_MOUNT, .grant = *grant }, -1, err);

	while (result == 0 && (result = task_hear(&helper, &answer, err)) == 0 &&
	       answer.type == MSG_PIECE) {
		answer.piece.parent = answer.fds[0];
		if (answer.piece.kind != PIECE_DISK)
			pieces_add(pieces, &answer.piece);
		else
			disks_add(answer.fds[0], pieces);
	}
	/* A helper that has failed may have mounted something that it never told us of. */
	if (result < 0 && helper.pid > 0 && answer.type != MSG_REFUSED)
		loop_end("grant_stuck");
	return result;
}

/* From the last made to the first. Our descriptors would keep the earlier ones busy. */
static int take_out(struct pieces *pieces, bool by_force)
{
	AUTO_HELPER struct helper helper = HELPER_INIT;
	AUTO_CLOSE int all = memfile_make(pieces->item, pieces->count * sizeof(*pieces->item));
	struct message answer = { 0 };
	struct error ignored;

	if (all < 0 || task_start(&helper, &(struct task_order){ TASK_UNMOUNT, .number = by_force },
				  all, &ignored) < 0)
		return -1;
	while (pieces->count) {
		const struct piece *last = &pieces->item[pieces->count - 1];

		if (message_send(helper.socket, &(struct message){ .type = MSG_PIECE,
								   .piece = *last,
								   .fds = { last->parent } }) < 0 ||
		    task_hear(&helper, &answer, &ignored) < 0)
			return -1;
		close(last->parent);
		pieces->count--;
	}
	return (int)answer.result.number;
}

int grant_mount(const struct grant_order *grant, bool has_covers, struct pieces *pieces,
		struct error *err)
{
	struct pause pause = { .lock = -1 };
	/* Nothing may run between the grant's mount and the covers on it. */
	const int result = (has_covers && jail_pause(&pause, err) < 0) ||
					   put_in(grant, pieces, err) < 0 ||
					   (has_covers && covers_follow(err) < 0)
				   ? -1
				   : 0;

	if (result < 0 && pieces->count && take_out(pieces, false) < 0 && has_covers)
		loop_end("grant_stuck");
	jail_resume(&pause);
	return result;
}

int grant_unmount(struct pieces *pieces, bool has_covers)
{
	struct pause pause = { .lock = -1 };
	struct error ignored;
	size_t mounts = 0;

	for (size_t i = 0; i < pieces->count; i++)
		mounts += pieces->item[i].kind != PIECE_PLACE;
	/* Most often there is one mount and nobody on it, and the jail need not stop. */
	if (!pieces->count || (mounts <= 1 && take_out(pieces, false) == 0))
		return 0;

	const int killed = jail_pause(&pause, &ignored) < 0 || (has_covers && covers_pause() < 0)
				   ? -1
				   : take_out(pieces, true);
	if (killed >= 0)
		pause_end(jail->fds[FD_CGROUP], jail->id, &pause);
	close_fd(&pause.lock);
	return killed;
}

void grant_warn(const struct pieces *pieces)
{
	static unsigned running;
	AUTO_CLOSE int all = memfile_make(pieces->item, pieces->count * sizeof(*pieces->item));
	struct error ignored;

	task_detach(&(struct task_order){ .task = TASK_WARN }, all, &running, &ignored);
}
