#include "libexec/root/monitor/alerts.h"

#include <inttypes.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/policy/alert.h"
#include "lib/sys/file.h"
#include "lib/sys/lock.h"
#include "lib/sys/loop.h"
#include "lib/sys/process.h"
#include "libexec/root/monitor/jail.h"
#include "libexec/root/monitor/notify.h"
#include "libexec/root/monitor/tasks.h"

#define TALLY_VERSION 1

/* A rule's file starts with this. The times of the last events follow, as a ring. */
struct tally {
	uint64_t version;
	uint64_t seen; /* since it last went off */
	uint64_t fired_ms;
};

/* Returns whether the rule goes off. A rule that only logs goes off once in its time at most. */
static bool count_one(const char *account, const struct alert_rule *alert)
{
	AUTO_FREE char *path = xformat("%s/%s %s %" PRIu64 " %" PRIu64, ALERTS_DIR, account,
				       alert->kind, alert->count, alert->seconds);
	const uint64_t window = alert->seconds * 1000;
	struct error ignored;
	AUTO_CLOSE int fd =
		dir_ensure(ALERTS_DIR, 0700, &ignored) < 0 ? -1 : file_lock(path, &ignored);
	const uint64_t now = clock_ms();
	struct tally tally;
	uint64_t oldest = 0;

	if (pread(fd, &tally, sizeof(tally), 0) != sizeof(tally) || tally.version != TALLY_VERSION)
		tally = (struct tally){ .version = TALLY_VERSION };

	const off_t newest_at = (off_t)(sizeof(tally) + tally.seen % alert->count * sizeof(now));
	const off_t oldest_at = (off_t)(sizeof(tally) + ++tally.seen % alert->count * sizeof(now));
	/* A rule that cannot count goes off, so that a full /run does not switch it off. */
	const bool reached =
		pwrite(fd, &now, sizeof(now), newest_at) < 0 ||
		(tally.seen >= alert->count && pread(fd, &oldest, sizeof(oldest), oldest_at) > 0 &&
		 now - oldest <= window);
	const bool fresh = reached && (alert->action != ALERT_LOG || !tally.fired_ms ||
				       now - tally.fired_ms >= window);

	tally.seen = reached ? 0 : tally.seen;
	tally.fired_ms = fresh ? now : tally.fired_ms;
	return pwrite(fd, &tally, sizeof(tally), 0) < 0 || fresh;
}

/* Returns what was done. An account that cannot be frozen is killed, and `err` then says why. */
static const char *act(enum alert_action action, struct error *err)
{
	if (action == ALERT_LOG)
		return "log";
	if (action == ALERT_FREEZE &&
	    task_run(&(struct task_order){ TASK_STOP, .number = false }, NULL, err) == 0)
		return "freeze";
	task_run(&(struct task_order){ TASK_STOP, .number = true }, NULL, err);
	loop_end("alert");
	return "kill";
}

void alerts_count(const char *kind)
{
	for (const struct alert_rule *rule = jail->alerts; rule < jail->alerts + jail->alert_count;
	     rule++) {
		if (!text_equal(rule->kind, kind) || !count_one(jail->account, rule) ||
		    /* A jail that is frozen or ending already needs no second alert. */
		    (rule->action == ALERT_FREEZE && jail_is_frozen()) ||
		    (loop_ended() && text_equal(loop_ended(), "alert")))
			continue;

		struct error err = { "" };
		const char *done = act(rule->action, &err);
		AUTO_JSON json_t *details =
			json_pack("{ss ss ss ss so*}", "account", jail->account, "jail", jail->id,
				  "rule", rule->text, "action", done, "error",
				  err.text[0] ? json_text(err.text) : NULL);
		jail_log("alert", json_incref(details), NULL);
		notify("alert", details);
	}
}

int alerts_log(const char *event, json_t *details, struct error *err)
{
	const int left_out = jail_log(event, details, err);

	if (left_out > 0 || text_equal(event, "denials_dropped") || text_equal(event, "watch_lost"))
		alerts_count("suppressed");
	/* The warden logs only some events of these two kinds, and counts each with OP_COUNT. */
	if (!text_equal(event, "denial") && !text_equal(event, "limit"))
		alerts_count(event);
	return left_out;
}
