/* The `alert` rules. They count for the whole account, since each command may have a new jail. */
#include <inttypes.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/policy/alert.h"
#include "lib/sys/file.h"
#include "lib/sys/freezer.h"
#include "lib/sys/lock.h"
#include "lib/sys/process.h"
#include "libexec/warden/serve.h"

#define TALLY_VERSION 1

/* A rule's file starts with this. The times of the last events follow, as a ring. */
struct tally {
	uint64_t version;
	uint64_t seen; /* since it last went off */
	uint64_t fired_ms;
};

/* Returns whether the rule goes off. One that only logs does so once in its time. */
static bool count_one(const char *account, const struct alert *alert)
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
static const char *act(struct server *server, enum alert_action action, struct error *err)
{
	const char *account = server->jail->entry.account;

	if (action == ALERT_LOG)
		return "log";
	if (action == ALERT_FREEZE && registry_stop(account, false, err) == 0)
		return "freeze";
	registry_stop(account, true, err);
	server_end(server, "alert");
	return "kill";
}

void alerts_count(struct server *server, const char *kind)
{
	const struct jail *jail = server->jail;
	const struct setting *rules = &jail->policy.settings[KEY_ALERT];
	struct error ignored;
	struct alert alert;

	for (size_t i = 0; i < rules->count; i++) {
		const char *rule = rules->values[i]->text, *rest = text_after(rule, kind);

		if (!rest || rest[0] != ' ' || alert_parse(rule, &alert, &ignored) < 0 ||
		    !count_one(jail->entry.account, &alert) ||
		    /* What was under way when the jail stopped need not be told again. */
		    (alert.action == ALERT_FREEZE &&
		     cgroup_frozen(jail->entry.account, jail->entry.id) > 0) ||
		    (server->end && text_equal(server->end, "alert")))
			continue;

		struct error err = { "" };
		const char *done = act(server, alert.action, &err);
		AUTO_JSON json_t *details =
			json_pack("{ss ss ss ss so*}", "account", jail->entry.account, "jail",
				  jail->entry.id, "rule", rule, "action", done, "error",
				  err.text[0] ? json_text(err.text) : NULL);
		server_audit(server, "alert", json_incref(details));
		notify(server, "alert", details);
	}
}
