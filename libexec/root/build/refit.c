#include "libexec/root/build/refit.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/proto/message.h"
#include "lib/proto/policy_copy.h"
#include "lib/store/audit.h"
#include "lib/store/fingerprint.h"
#include "lib/sys/memfile_read.h"
#include "lib/sys/strings_file.h"
#include "libexec/root/build/coverer.h"
#include "libexec/root/build/disks.h"
#include "libexec/root/build/fitted.h"
#include "libexec/root/build/host_watch.h"
#include "libexec/root/build/monitor.h"
#include "libexec/root/build/refit_policy.h"
#include "libexec/root/build/refit_shares.h"
#include "libexec/root/build/refit_system.h"

static json_t *read_record(const struct jail *jail, struct error *err)
{
	AUTO_CLOSE int lock = registry_lock(err);

	return lock < 0 ? NULL : registry_read(&jail->entry, err);
}

/* Makes a builder's state from the plan, for the steps that a new jail and a live one share. */
static int recall(struct refit *refit, struct error *err)
{
	struct jail *jail = refit->jail;
	struct monitor_plan *plan = jail->plan;
	int *fds = jail->fds;

	text_copy(jail->entry.id, sizeof(jail->entry.id), plan->id);
	text_copy(jail->entry.account, sizeof(jail->entry.account), plan->account);
	jail->account = (struct account){ plan->account, .uid = plan->uid, .gid = plan->gid,
					  .gids = plan->groups, .groups.count = plan->group_count };
	jail->record.base = plan->base;
	jail->uids = plan->uids;
	jail->uids.ids = &plan->uid;
	jail->gids = plan->gids;
	jail->gids.ids = plan->groups;
	jail->host = plan->host;
	plan->disk_count = 0;
	if (!(refit->before = policy_copy_open(fds[FD_POLICY], err)) || fitted_load(jail, err) < 0)
		return -1;
	jail->policy = *refit->before->policy;
	jail->access = *refit->before;

	refit->mounts =
		(struct jail_mounts){ fds[FD_JAIL_MOUNTS], fds[FD_HOST_MOUNTS],
				      open("/proc/self", O_PATH | O_CLOEXEC), fds[FD_PINS] };
	fds[FD_PROC_SELF] = refit->mounts.proc_self;
	if (fds[FD_PROC_SELF] < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) < 0 ||
	    stage_open_live(&refit->stage, jail, &refit->mounts) < 0)
		return fail_errno(err, "open the live jail");
	return 0;
}

static bool must_end(const struct refit *refit, const struct grant *grant)
{
	const struct strings *const changed[] = { &refit->grafts, &refit->lost, &refit->fresh,
						  &refit->hidden };
	const struct access *access = &refit->jail->access;
	bool asks;

	for (size_t i = 0; grant_is_path(grant) && i < COUNT(changed); i++)
		if (refit_meets(changed[i], grant->subject, true))
			return true;
	return !ceilings_judge(&access->ceilings, grant, &asks) || access_veto(access, grant) ||
	       access_limit(access, KEY_MAX_GRANT_TIME) <
		       access_limit(refit->before, KEY_MAX_GRANT_TIME);
}

/* Has the monitor end the grants that cannot stay, and freeze the jail if its mounts will change.
 */
static int hold(const struct refit *refit, bool freezes, struct error *err)
{
	struct message order = { .type = MSG_HOLD, .hold.freezes = freezes };
	size_t size = 0;
	AUTO_FREE struct grant_order *live = memfile_read(refit->jail->fds[FD_GRANTS], 0, &size);

	if (!live)
		return fail_errno(err, "read the live grants");
	for (size_t i = 0; i < MIN(size / sizeof(*live), GRANTS_MAX); i++) {
		AUTO_GRANT struct grant grant = { 0 };
		struct error gone;

		if (grant_from_order(&live[i], policy_copy_read, &grant, &gone) < 0 ||
		    must_end(refit, &grant))
			order.hold.ending |= 1U << i;
	}
	if (message_send(PARENT_FD, &order) < 0)
		return fail_errno(err, "write to the monitor");
	return message_expect(PARENT_FD, MSG_OK, "the monitor", -1, &order, err);
}

/* The monitor puts each into its plan, or for -1 guards its filesystem. */
static int hand_over(int slot, int fd)
{
	return message_send(PARENT_FD,
			    &(struct message){ .type = MSG_PLAN_FD, .slot = slot, .fds = { fd } });
}

static int hand_over_all(const struct jail *jail, const struct monitor_plan *before,
			 struct error *err)
{
	for (int slot = 0; slot < PLAN_FD_COUNT; slot++)
		if (slot != FD_PROC_SELF && jail->fds[slot] != before->fds[slot] &&
		    hand_over(slot, jail->fds[slot]) < 0)
			return fail_errno(err, "write to the monitor");
	for (size_t i = 0; i < jail->plan->disk_count; i++)
		if (hand_over(-1, jail->plan->disks[i]) < 0)
			return fail_errno(err, "write to the monitor");
	return 0;
}

static void tell_commands(const struct jail *jail, const char *line)
{
	struct message notice = { .type = MSG_NEWS, .news.kind = NEWS_ENDED };

	text_copy(notice.news.text, sizeof(notice.news.text), line);
	message_send(jail->fds[FD_NOTICES], &notice);
}

/* The keys whose values differ, for the log. */
static json_t *list_changes(const json_t *record, const json_t *marks)
{
	json_t *changed = json_array(), *value;
	const char *name;

	json_object_foreach(json_object_get(marks, "fingerprint"), name, value)
		if (!json_equal(value,
				json_object_get(json_object_get(record, "fingerprint"), name)))
			json_array_append_new(changed, json_string(name));
	return changed;
}

/* After a problem the fingerprint stays, so that the next login tries again. */
static int update_record(const struct refit *refit, const json_t *marks, struct error *err)
{
	const struct jail *jail = refit->jail;
	AUTO_CLOSE int lock = registry_lock(err);
	AUTO_JSON json_t *record = lock < 0 ? NULL : registry_read(&jail->entry, err);
	AUTO_JSON json_t *changed = list_changes(record, marks);

	if (!record)
		return -1;
	json_object_set(record, "unfit", refit->unfit);
	if (marks)
		json_object_update_new(record, jail_describe(jail));
	if (marks && !refit->problem.text[0])
		json_object_set(record, "fingerprint", json_object_get(marks, "fingerprint"));
	if (refit->killed || (json_array_size(changed) && !refit->problem.text[0]))
		audit("reload", jail->entry.account, jail->entry.id,
		      json_pack("{sO si}", "changed", changed, "killed", refit->killed), NULL);
	return registry_update(&jail->entry, record, err);
}

static int change_mounts(struct refit *refit, struct error *err)
{
	if (shares_take_away(refit, err) < 0 || system_graft(refit, err) < 0 ||
	    shares_mount(refit, err) < 0)
		return -1;
	if (refit->killed)
		tell_commands(refit->jail,
			      "the admin has taken a path away: what still used it was killed");
	return 0;
}

/* A reload finds out afresh what the jail cannot take, but a mount that had to stay is still there.
 */
static void keep_unfit(struct refit *refit)
{
	const json_t *text;
	size_t index;

	refit->unfit = json_array();
	json_array_foreach(json_object_get(refit->jail->listing, "unfit"), index, text)
		if (!refit->reloads || (strchr(json_string_value(text), '/') &&
					!text_after(json_string_value(text), FOR_WRITING)))
			json_array_append(refit->unfit, (json_t *)text);
}

static int run(struct refit *refit, const struct monitor_plan *before, struct message *done,
	       struct error *err)
{
	struct jail *jail = refit->jail;
	AUTO_JSON json_t *marks = NULL;
	struct message order;

	if (message_expect(PARENT_FD, MSG_TASK, "the monitor", -1, &order, err) < 0 ||
	    recall(refit, err) < 0)
		return -1;
	refit->reloads = order.task.number;
	if (!(jail->listing = read_record(jail, err)))
		return -1;
	keep_unfit(refit);
	if ((refit->reloads && !(marks = policy_take(refit, order.fds[0], err))) ||
	    host_watch(jail, err) < 0)
		return -1;
	if (marks)
		json_object_set(jail->listing, "fingerprint",
				json_object_get(marks, "fingerprint"));
	if (mount_table_read(&refit->host) < 0)
		return fail_errno(err, "read the host's mounts");
	if (system_survey(refit, err) < 0)
		return -1;

	const bool mounts = shares_survey(refit);
	const bool covers = coverer_is_behind(jail);
	if ((mounts || refit->reloads) &&
	    (hold(refit, mounts || covers, err) < 0 || (mounts && change_mounts(refit, err) < 0)))
		return -1;
	if (refit->reloads && (coverer_catch_up(jail, err) < 0 || policy_apply(refit, err) < 0))
		return -1;
	/* At MSG_HOLD the monitor has forgotten them. */
	if ((mounts || refit->reloads) && disks_list(jail, &refit->host, err) < 0)
		return -1;
	if (fitted_save(jail, err) < 0 || hand_over_all(jail, before, err) < 0 ||
	    ((mounts || refit->reloads) && update_record(refit, marks, err) < 0))
		return -1;
	if (!refit->reloads && refit->problem.text[0]) {
		fail(err, "a share is closed until the host has it again: %s", refit->problem.text);
		tell_commands(jail, err->text);
	}
	done->result.number =
		memcmp(&before->broker, &jail->plan->broker, sizeof(before->broker)) != 0;
	text_copy(done->result.text, sizeof(done->result.text), refit->problem.text);
	return refit->reloads ? monitor_write_settings(jail, err) : 0;
}

int refit_main(struct jail *jail, const struct monitor_plan *plan)
{
	static struct refit refit;
	struct message done = { .type = MSG_DONE };
	struct error err;

	memcpy(jail->plan, plan,
	       offsetof(struct monitor_plan, alerts) + plan->alert_count * sizeof(plan->alerts[0]));
	refit.jail = jail;

	/* The monitor changes its own plan as it takes our descriptors. */
	AUTO_FREE struct monitor_plan *before = xcalloc(1, sizeof(*before));
	memcpy(before, plan, offsetof(struct monitor_plan, alerts));
	if (run(&refit, before, &done, &err) < 0) {
		message_send_text(PARENT_FD, MSG_REFUSED, 0, err.text);
		return 1;
	}
	if (message_send(PARENT_FD, &done) < 0)
		message_give_up(PARENT_FD, "answer the monitor");
	return 0;
}
