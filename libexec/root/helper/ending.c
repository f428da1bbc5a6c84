#include "libexec/root/helper/ending.h"

#include "lib/store/audit.h"
#include "lib/store/registry_sweep.h"
#include "lib/store/snapshots.h"
#include "lib/sys/cgroup_remove.h"
#include "libexec/root/helper/last_jail.h"

#define LAST_WRITES_MS 2000

int task_stop(const struct job *job, struct message *done, struct error *err)
{
	(void)done;
	return registry_stop(job->entry.account, job->order.number, err);
}

static int take_snapshot(const struct job *job, const char *moment, struct error *err)
{
	const struct monitor_plan *plan = job->plan;
	const struct account account = { (char *)plan->account, .uid = plan->uid, .gid = plan->gid,
					 .gids = (gid_t *)plan->groups,
					 .groups.count = plan->group_count };
	const struct snapshot_subject subject = { &job->entry, &account, plan->base,
						  job->access->policy };
	struct helper keeper = HELPER_INIT;

	return snapshot_begin(&subject, moment, &keeper, err) < 0
		       ? -1
		       : snapshot_finish(&subject, &keeper, err);
}

int task_snapshot(const struct job *job, struct message *done, struct error *err)
{
	(void)done;
	return take_snapshot(job, "Quiet moment", err);
}

int task_end(const struct job *job, struct message *done, struct error *err)
{
	const struct monitor_plan *plan = job->plan;
	const char *reason = job->order.end.reason;
	AUTO_JSON json_t *details = json_pack("{ss so so}", "reason", reason, "cpu_us",
					      json_quantity(job->order.end.cpu_us), "peak_memory",
					      json_quantity(job->order.end.peak_memory));

	(void)done;
	last_jail_end(job, reason);
	if (reason[0] && plan->keeps_state &&
	    cgroup_destroy(plan->account, plan->id, LAST_WRITES_MS, err) == 0)
		take_snapshot(job, "End", err);
	if (registry_remove(&job->entry, err) < 0)
		return -1;
	if (reason[0])
		audit("jail_end", plan->account, plan->id, json_incref(details), NULL);
	return 0;
}
