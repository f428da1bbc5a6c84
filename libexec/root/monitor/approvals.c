#include "libexec/root/monitor/approvals.h"

#include <sys/queue.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/store/audit_budget.h"
#include "lib/sys/loop.h"
#include "lib/sys/random.h"
#include "lib/sys/timestamp.h"
#include "libexec/root/monitor/alerts.h"
#include "libexec/root/monitor/jail.h"
#include "libexec/root/monitor/notify.h"
#include "libexec/root/monitor/tasks.h"

struct pending {
	LIST_ENTRY(pending) link;
	char id[ID_LENGTH + 1];
	struct request_order order;
	fulfil_function *fulfil;
	news_function *tell;
	json_t *shown;
	struct wakeup *deadline;
	int queue;
	off_t slot;
};

static LIST_HEAD(, pending) all;

void request_mask(const struct request_order *order, char *text, size_t length)
{
	for (size_t i = 0; order->masked && i < length; i++)
		if (text[i] && order->stars[i] == '*')
			text[i] = '*';
}

int request_begin(const struct request_order *order, fulfil_function *fulfil, char *id,
		  struct error *err)
{
	const uint64_t wait_ms = budget_wait_ms(jail->account, "grant");
	AUTO_FREE char *digits = random_hex(ID_LENGTH);

	if (!digits || loop_ended())
		return digits ? fail(err, "the jail is ending") : fail_errno(err, "draw an id");
	if (wait_ms) {
		alerts_count("suppressed");
		return fail(err,
			    "requests come faster than the audit log takes them; try again in %us",
			    (unsigned)(wait_ms / 1000 + 1));
	}
	memcpy(id, digits, ID_LENGTH);
	memcpy(id, jail->id, ID_JAIL_LENGTH);
	return fulfil(order, id, NULL, err);
}

static void discard(struct pending *pending)
{
	LIST_REMOVE(pending, link);
	loop_cancel(&pending->deadline);
	close_fd(&pending->queue);
	json_decref(pending->shown);
	free(pending);
}

static int log_end(const struct pending *pending, const char *outcome, const char *admin,
		   struct error *err)
{
	return jail_log("request_end",
			json_pack("{ss ss so}", "id", pending->id, "outcome", outcome, "admin",
				  admin ? json_text(admin) : json_null()),
			err);
}

static void refuse(struct pending *pending, const char *outcome, const char *admin,
		   const char *text)
{
	log_end(pending, outcome, admin, NULL);
	pending->tell(pending->id, NEWS_FAILED, 0, text);
	discard(pending);
}

static void on_deadline(void *pending)
{
	refuse(pending, "timeout", NULL, "no admin has answered in time");
}

int approvals_add(const struct request_order *order, const char *id, const char *what,
		  fulfil_function *fulfil, news_function *tell, struct error *err)
{
	const uint32_t wait = MIN(order->wait ? order->wait : WAIT_SECONDS, WAIT_SECONDS_MAX);
	struct message slot = { 0 };

	if (task_run(&(struct task_order){ .task = TASK_SLOT }, &slot, err) < 0)
		return -1;

	struct pending *pending = xcalloc(1, sizeof(*pending));
	*pending = (struct pending){ .order = *order,
				     .fulfil = fulfil,
				     .tell = tell,
				     .queue = slot.fds[0],
				     .slot = (off_t)slot.result.number };
	text_copy(pending->id, sizeof(pending->id), id);
	LIST_INSERT_HEAD(&all, pending, link);
	pending->shown =
		json_pack("{ss so ss ss ss so ss sI so*}", "id", id, "time", json_time(), "account",
			  jail->account, "jail", jail->id, "request", what, "seconds",
			  order->seconds ? json_quantity(order->seconds) : json_null(), "reason",
			  order->reason, "wait", (json_int_t)wait, "masked",
			  order->masked ? json_true() : NULL);
	if (jail_log("request", json_copy(pending->shown), err) < 0) {
		discard(pending);
		return -1;
	}
	pending->deadline = loop_timer(on_deadline, pending);
	loop_delay(pending->deadline, (uint64_t)wait * 1000);
	pending->tell(id, NEWS_WAITING, wait, "");
	notify("request", pending->shown);
	alerts_count("request");
	return 0;
}

int approvals_decide(const struct request *decision, struct error *err)
{
	const char *id = decision->text, *admin = decision->reason,
		   *reason = id + strnlen(id, ID_LENGTH) + 1;
	static const uint64_t unused = 0;
	struct pending *pending;

	LIST_FOREACH(pending, &all, link)
		if (text_equal(pending->id, id))
			break;
	if (!pending)
		return fail(err, "no request %.60s is waiting", id);
	if (decision->verb == VERB_DENY) {
		AUTO_FREE char *text = xformat("the approver has denied the request%s%s",
					       reason[0] ? ": " : "", reason);

		refuse(pending, "denied", admin, text);
		return 0;
	}
	if (decision->seconds && pending->order.seconds)
		pending->order.seconds = (uint32_t)MIN(decision->seconds, jail->max_grant_seconds);
	/* If this fails, the slot stays unusable for a while, as after a denial. */
	(void)!pwrite(pending->queue, &unused, sizeof(unused), pending->slot);

	const int result = log_end(pending, "approved", admin, err) < 0
				   ? -1
				   : pending->fulfil(&pending->order, id, admin, err);
	if (result < 0)
		pending->tell(id, NEWS_FAILED, 0, err->text);
	discard(pending);
	return result;
}

void approvals_withdraw(const char *id, news_function *tell)
{
	for (struct pending *next, *each = LIST_FIRST(&all); each; each = next) {
		next = LIST_NEXT(each, link);
		if (each->tell == tell && (!id || text_equal(each->id, id)))
			refuse(each, "withdrawn", NULL, "the request was withdrawn");
	}
}

json_t *approvals_describe(void)
{
	const struct pending *pending;
	json_t *list = json_array();

	LIST_FOREACH(pending, &all, link)
		json_array_insert(list, 0, pending->shown);
	return list;
}
