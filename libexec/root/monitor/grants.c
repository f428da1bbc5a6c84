#include "libexec/root/monitor/grants.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/policy/access.h"
#include "lib/store/audit.h"
#include "lib/sys/loop.h"
#include "lib/sys/process.h"
#include "libexec/root/monitor/alerts.h"
#include "libexec/root/monitor/approvals.h"
#include "libexec/root/monitor/broker.h"
#include "libexec/root/monitor/covers.h"
#include "libexec/root/monitor/grant_mounts.h"
#include "libexec/root/monitor/jail.h"
#include "libexec/root/monitor/notices.h"
#include "libexec/root/monitor/tasks.h"

/* Grants for the same path share one mounting. A grant within another's path ends with it. */
struct mounting {
	struct pieces *pieces;
	struct mounting *outer;
	unsigned users;
	bool has_covers;
};

struct grant_state {
	struct grant_order order;
	char id[ID_LENGTH + 1];
	char *text, *shown; /* the second is masked and escaped */
	bool held, warned;
	struct mounting *mounting;
	struct wakeup *expiry;
	uint64_t ends_ms;
};

static struct grant_state *live[GRANTS_MAX]; /* the newest is last */
static size_t count;

/* The helper derives all that it enforces from this file. */
static void publish(void)
{
	bool written = ftruncate(jail->fds[FD_GRANTS], 0) == 0;

	for (size_t i = 0; i < count; i++)
		written = written &&
			  pwrite(jail->fds[FD_GRANTS], &live[i]->order, sizeof(live[i]->order),
				 (off_t)(i * sizeof(live[i]->order))) > 0;
	if (!written)
		loop_end("error");
}

static int mount_path(struct grant_state *grant, uint64_t judged, struct error *err)
{
	const char *path = grant->order.subject;
	const struct grant_state *outer = NULL, *inner = NULL;

	for (size_t i = count - 1; i--;) {
		const struct grant_state *other = live[i];

		if (text_equal(other->text, grant->text)) {
			grant->mounting = other->mounting;
			grant->mounting->users++;
			return 0;
		}
		if (other->mounting && !path_within(path, other->order.subject))
			inner = path_within(other->order.subject, path) ? other : inner;
		else if (other->mounting &&
			 (!outer || strlen(other->order.subject) > strlen(outer->order.subject) ||
			  other->mounting->outer == outer->mounting))
			outer = other;
	}

	const bool suffices =
		outer && (judged & JUDGED_WRITABLE || grant->order.kind == GRANT_READ);
	if (inner && !suffices)
		return fail(err, "it would cover the live grant %.300s; release that first",
			    inner->text);
	grant->mounting = xcalloc(1, sizeof(*grant->mounting));
	*grant->mounting = (struct mounting){ pieces_new(), outer ? outer->mounting : NULL, 1,
					      !suffices && judged & JUDGED_COVERED };
	return suffices ? 0
			: grant_mount(&grant->order, grant->mounting->has_covers,
				      grant->mounting->pieces, err);
}

/* For all but paths. Returns how many processes it had to kill. */
static int enforce(const struct grant_order *order, bool ended, struct error *err)
{
	struct message done = { 0 };

	if (order->kind == GRANT_NET ||
	    (order->kind == GRANT_LIMIT && order->limit == KEY_BANDWIDTH))
		broker_follow();
	else if (order->kind == GRANT_LIMIT &&
		 task_run(&(struct task_order){ TASK_LIMITS,
						.number = ended && order->limit == KEY_MEMORY
								  ? LIMITS_LOWERED
								  : 0 },
			  &done, err) < 0)
		return -1;
	return (int)done.result.number;
}

static void end(size_t place, const char *reason);

/* Returns how many processes it had to kill, or -1. */
static int unmount_path(struct mounting *mounting)
{
	struct error err;

	if (--mounting->users)
		return 0;
	/* Ending one may end others, so each search starts afresh. */
	for (size_t i = count; i--;) {
		if (live[i]->mounting && live[i]->mounting->outer == mounting) {
			end(i, "outer_ended");
			i = count;
		}
	}

	const int killed = loop_ended() ? 0 : grant_unmount(mounting->pieces, mounting->has_covers);
	if (mounting->has_covers && killed >= 0 && !loop_ended() && covers_follow(&err) < 0)
		covers_fail(&err);
	pieces_free(mounting->pieces);
	free(mounting);
	return killed;
}

/*
 * Undoes a grant, however far it got. If that cannot be proved, the jail ends. With a NULL reason,
 * nothing is logged.
 */
static void end(size_t place, const char *reason)
{
	struct grant_state *grant = live[place];
	struct error ignored;

	memmove(live + place, live + place + 1, (--count - place) * sizeof(struct grant_state *));
	publish();

	const int killed = grant->mounting ? unmount_path(grant->mounting)
			   : loop_ended()  ? 0
					   : enforce(&grant->order, true, &ignored);
	AUTO_FREE char *line =
		killed < 0
			? xformat("%.300s has ended and is still in use, so the jail ends",
				  grant->text)
			: xformat("%.300s has ended: what still used it was killed", grant->text);
	notice_news(reason ? grant->id : "", NEWS_ENDED, 0, killed ? line : "");
	if (killed < 0)
		loop_end("grant_stuck");
	if (reason)
		jail_log("grant_end",
			 json_pack("{ss ss ss si}", "id", grant->id, "grant", grant->shown,
				   "reason", reason, "killed", MAX(killed, 0)),
			 NULL);
	loop_cancel(&grant->expiry);
	free(grant->text);
	free(grant->shown);
	free(grant);
}

unsigned grants_end(const char *id, const char *reason)
{
	unsigned ended = 0;

	for (size_t i = count; i--;) {
		if (!id || text_equal(live[i]->id, id)) {
			end(i, reason);
			ended++;
			i = count;
		}
	}
	return ended;
}

void grants_end_some(uint32_t places, const char *reason)
{
	char ids[GRANTS_MAX][ID_LENGTH + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		if (places >> i & 1)
			memcpy(ids[i], live[i]->id, sizeof(ids[i]));
	for (size_t i = 0; i < GRANTS_MAX; i++)
		grants_end(ids[i], reason);
}

/* It goes off early, so that what uses a path can end by itself. */
static void on_expiry(void *context)
{
	struct grant_state *grant = context;
	const uint64_t now = clock_ms();
	char id[ID_LENGTH + 1];

	memcpy(id, grant->id, sizeof(id));
	if (grant->warned || !grant->mounting || now >= grant->ends_ms) {
		grants_end(id, "expired");
		return;
	}
	grant->warned = true;
	loop_delay(grant->expiry, grant->ends_ms - now);
	if (grant->mounting->users == 1)
		grant_warn(grant->mounting->pieces);
}

/* A grant that cannot be logged is undone. */
static int begin(const struct request_order *order, const char *id, const char *approver,
		 const struct task_result *judged, const char *masked, struct error *err)
{
	struct message notice = { .type = MSG_GRANTED,
				  .granted = { .seconds = order->seconds, .grant = order->grant } };
	struct grant_state *grant = live[count++] = xcalloc(1, sizeof(*grant));

	*grant = (struct grant_state){ order->grant,
				       "",
				       xstrdup(judged->text),
				       text_escape(masked, strlen(masked)),
				       order->held,
				       .expiry = loop_timer(on_expiry, grant),
				       .ends_ms = clock_ms() + (uint64_t)order->seconds * 1000 };
	text_copy(grant->id, sizeof(grant->id), id);
	text_copy(notice.granted.id, sizeof(notice.granted.id), id);
	publish();
	if ((order->grant.kind <= GRANT_WRITE ? mount_path(grant, judged->number, err)
					      : enforce(&grant->order, false, err)) < 0 ||
	    jail_log("grant",
		     json_pack("{ss ss sI ss so so*}", "id", id, "grant", grant->shown, "seconds",
			       (json_int_t)order->seconds, "reason", order->reason, "approver",
			       approver ? json_text(approver) : json_null(), "masked",
			       order->masked ? json_true() : NULL),
		     err) < 0) {
		end(count - 1, NULL);
		return -1;
	}
	loop_delay(grant->expiry, (uint64_t)order->seconds * 1000 -
					  (grant->mounting ? GRANT_TERM_MS(order->seconds) : 0));
	notice_send(&notice);
	/* Asking again renews a grant, without a gap. */
	for (size_t i = 0; i + 1 < count; i++)
		if (!live[i]->held && !grant->held && text_equal(live[i]->text, grant->text))
			end(i, "renewed");
	alerts_count("grant");
	return 0;
}

int grants_request(const struct request_order *order, const char *id, const char *approver,
		   struct error *err)
{
	struct message judged = { 0 };

	if (task_run(&(struct task_order){ TASK_JUDGE, .grant = order->grant }, &judged, err) < 0)
		return -1;

	AUTO_FREE char *masked = xstrdup(judged.result.text);
	request_mask(order, masked, strlen(masked));
	memcpy(masked, judged.result.text, strcspn(judged.result.text, ":") + 1); /* its kind */
	if (judged.result.number & JUDGED_ASKS && !approver) {
		AUTO_FREE char *shown = text_escape_word(masked);

		return approvals_add(order, id, shown, grants_request, notice_news, err);
	}
	if (count == GRANTS_MAX)
		return fail(err, "the jail has %d grants already; release one", GRANTS_MAX);
	return audit_check(IN_FILE_OR_JOURNAL, err) < 0
		       ? -1
		       : begin(order, id, approver, &judged.result, masked, err);
}

bool grants_allow_call(int number)
{
	for (size_t i = 0; i < count; i++)
		if (live[i]->order.kind == GRANT_SYSCALL &&
		    live[i]->order.number == (uint64_t)number)
			return true;
	return false;
}

json_t *grants_describe(void)
{
	const uint64_t now = clock_ms();
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(
			list,
			json_pack("{ss ss so}", "id", live[i]->id, "grant", live[i]->shown,
				  "seconds",
				  json_quantity((MAX(live[i]->ends_ms, now) - now + 999) / 1000)));
	return list;
}
