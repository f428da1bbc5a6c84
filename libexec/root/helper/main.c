/*
 * The monitor's helper: a new process for each task, which ends within moments. It has the
 * monitor's seccomp filter, and a copy of the jail's policy.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/proto/policy_copy.h"
#include "lib/sys/memfile_read.h"
#include "lib/sys/sandbox.h"
#include "lib/sys/strings_file.h"
#include "libexec/root/helper/broker_files.h"
#include "libexec/root/helper/credential.h"
#include "libexec/root/helper/ending.h"
#include "libexec/root/helper/judge.h"
#include "libexec/root/helper/learn.h"
#include "libexec/root/helper/login.h"
#include "libexec/root/helper/marks.h"
#include "libexec/root/helper/mount.h"
#include "libexec/root/helper/notify.h"
#include "libexec/root/helper/recordings.h"
#include "libexec/root/helper/review.h"
#include "libexec/root/helper/slots.h"
#include "libexec/root/helper/undo.h"

static const struct {
	int (*run)(const struct job *job, struct message *done, struct error *err);
	bool needs_root;
} tasks[TASKS] = {
	[TASK_JUDGE] = { task_judge, false },
	[TASK_NET_RULES] = { task_net_rules, false },
	[TASK_COVER_RULES] = { task_cover_rules, true },
	[TASK_MOUNT] = { task_mount, true },
	[TASK_UNMOUNT] = { task_unmount, true },
	[TASK_LIMITS] = { task_limits, true },
	[TASK_LOGIN] = { task_login, true },
	[TASK_LOGOUT] = { task_logout, true },
	[TASK_BROKER_FILES] = { task_broker_files, true },
	[TASK_RECORDING] = { task_recording, true },
	[TASK_LEARN] = { task_learn, true },
	[TASK_STOP] = { task_stop, true },
	[TASK_NOTIFY] = { task_notify, true },
	[TASK_SLOT] = { task_slot, true },
	[TASK_WARN] = { task_warn, true },
	[TASK_SNAPSHOT] = { task_snapshot, true },
	[TASK_REVIEW] = { task_review, true },
	[TASK_CREDENTIAL] = { task_credential, true },
	[TASK_END] = { task_end, true },
};

static int open_access(struct job *job, struct error *err)
{
	static struct grant grants[GRANTS_MAX];
	const int *fds = job->plan->fds;
	size_t size = 0;

	if (!(job->access = policy_copy_open(fds[FD_POLICY], err)))
		return -1;

	AUTO_FREE struct grant_order *orders = memfile_read(fds[FD_GRANTS], 0, &size);
	if (!orders || strings_read(fds[FD_GIT], 0, &job->access->git) < 0)
		return fail_errno(err, "read the live grants");
	/* A grant that is being mounted is the newest. It must not count when it is judged. */
	for (size_t i = 0;
	     i + (job->order.task == TASK_MOUNT) < MIN(size / sizeof(*orders), GRANTS_MAX); i++) {
		if (grant_from_order(&orders[i], policy_copy_read, &grants[i], err) < 0)
			return -1;
		access_add(job->access, &grants[i]);
	}
	return 0;
}

static int keep_root(struct job *job, struct error *err)
{
	struct jail_mounts *mounts = &job->mounts;

	/* Only the `notify` program may outlast the monitor. */
	if ((job->order.task != TASK_NOTIFY && prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) < 0) ||
	    (mounts->proc_self = open("/proc/self", O_PATH | O_CLOEXEC)) < 0 ||
	    (mounts->host = openat(mounts->proc_self, "ns/mnt", O_RDONLY | O_CLOEXEC)) < 0)
		return fail_errno(err, "prepare the monitor's helper");
	return 0;
}

static int leave_root(const struct monitor_plan *plan, struct error *err)
{
	for (size_t i = FD_CGROUP; i < HELPER_FDS; i++)
		close(plan->fds[i]);
	if (sandbox_become(plan->base + JUDGE_ID, plan->base + JUDGE_ID) < 0)
		return fail_errno(err, "give up root in the monitor's helper");
	return 0;
}

static int work(const struct monitor_plan *plan, struct message *done, struct error *err)
{
	static struct job job;
	struct message order;

	if (message_expect(PARENT_FD, MSG_TASK, "the monitor", -1, &order, err) < 0)
		return -1;
	job = (struct job){ plan,
			    .mounts = { plan->fds[FD_JAIL_MOUNTS], -1, -1, plan->fds[FD_PINS] },
			    .order = order.task, .file = order.fds[0] };
	text_copy(job.entry.id, sizeof(job.entry.id), plan->id);
	text_copy(job.entry.account, sizeof(job.entry.account), plan->account);
	if ((tasks[job.order.task].needs_root ? keep_root(&job, err) : leave_root(plan, err)) < 0 ||
	    open_access(&job, err) < 0)
		return -1;
	return tasks[job.order.task].run(&job, done, err);
}

int main(int argc, char **argv)
{
	const struct monitor_plan *plan = monitor_plan_open(argc, argv);
	struct message done = { .type = MSG_DONE };
	struct error err;

	if (!plan)
		return 2;
	if (work(plan, &done, &err) < 0) {
		message_send_text(PARENT_FD, MSG_REFUSED, 0, err.text);
		return 1;
	}
	if (message_send(PARENT_FD, &done) < 0)
		message_give_up(PARENT_FD, "answer the monitor");
	return 0;
}
