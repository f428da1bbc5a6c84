#include "libexec/root/monitor/operations.h"

#include <poll.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/store/audit_budget.h"
#include "lib/sys/file.h"
#include "lib/sys/loop.h"
#include "lib/sys/process.h"
#include "libexec/root/monitor/alerts.h"
#include "libexec/root/monitor/approvals.h"
#include "libexec/root/monitor/checks.h"
#include "libexec/root/monitor/grants.h"
#include "libexec/root/monitor/jail.h"
#include "libexec/root/monitor/partings.h"
#include "libexec/root/monitor/refit.h"
#include "libexec/root/monitor/tasks.h"
#include "libexec/root/monitor/tools.h"

typedef int act_function(const union operation_body *body, struct message *answer,
			 struct error *err);
static act_function append_event, count_event, request_grant, request_tool, release, open_recording,
	note_learned, tell_state, keep_up, resume, end_jail;

/* All that root does for the warden, which hears the agent and so may have been taken over. */
static const struct operation {
	size_t size;
	check_function *check; /* NULL where any value will do */
	act_function *act;
} operations[OPERATIONS] = {
	[OP_LOG] = { sizeof(struct event_order), is_wardens_event, append_event },
	[OP_COUNT] = { sizeof(struct name_order), is_counted_kind, count_event },
	[OP_GRANT] = { sizeof(struct request_order), is_grant_request, request_grant },
	[OP_TOOL] = { sizeof(struct request_order), is_tool_request, request_tool },
	[OP_RELEASE] = { sizeof(struct name_order), is_name, release },
	[OP_RECORD] = { sizeof(uint64_t), is_recorded, open_recording },
	[OP_LEARN] = { sizeof(struct name_order), is_learned, note_learned },
	[OP_STATE] = { sizeof(struct name_order), is_name, tell_state },
	[OP_UPKEEP] = { sizeof(uint64_t), is_upkeep, keep_up },
	[OP_RESUME] = { sizeof(uint64_t), NULL, resume },
	[OP_END] = { sizeof(struct name_order), is_wardens_reason, end_jail },
};

/* An honest warden waits when it is told to, and so never overdraws the log's budget this far. */
#define OVERDRAWN_MS ((uint64_t)2 * 3600 * 1000)

static int append_event(const union operation_body *body, struct message *answer, struct error *err)
{
	AUTO_JSON json_t *fields = event_fields(&body->event);

	if (!fields)
		return fail(err, "the event is malformed");
	answer->answer.number = budget_wait_ms(jail->account, body->event.name);
	if (answer->answer.number > OVERDRAWN_MS)
		return fail(err, "the account has spent its share of the audit log");
	return alerts_log(body->event.name, json_incref(fields), err);
}

static int count_event(const union operation_body *body, struct message *answer, struct error *err)
{
	(void)answer, (void)err;
	alerts_count(body->named.name);
	return 0;
}

static int request_grant(const union operation_body *body, struct message *answer,
			 struct error *err)
{
	return request_begin(&body->request, grants_request, answer->answer.text, err);
}

static int request_tool(const union operation_body *body, struct message *answer, struct error *err)
{
	return request_begin(&body->request, tools_request, answer->answer.text, err);
}

static int release(const union operation_body *body, struct message *answer, struct error *err)
{
	(void)err;
	approvals_withdraw(body->named.name, notice_news);
	grants_end(body->named.name, "released");
	answer->answer.number = loop_ended() != NULL;
	return 0;
}

static int open_recording(const union operation_body *body, struct message *answer,
			  struct error *err)
{
	struct message done = { 0 };

	if (task_run(&(struct task_order){ TASK_RECORDING, .number = body->number }, &done, err) <
	    0)
		return -1;
	*answer =
		(struct message){ .type = MSG_ANSWER_FILE, .fds = { done.fds[0] }, .fd_count = 1 };
	text_copy(answer->answer.text, sizeof(answer->answer.text), done.result.text);
	return 0;
}

static int note_learned(const union operation_body *body, struct message *answer, struct error *err)
{
	struct task_order order = { .task = TASK_LEARN };

	(void)answer;
	text_copy(order.text, sizeof(order.text), body->named.name);
	return task_run(&order, NULL, err);
}

static int tell_state(const union operation_body *body, struct message *answer, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/%s", STATE_PROBLEMS_DIR, jail->account);
	AUTO_FREE char *problem = jail->keeps_state ? file_read(AT_FDCWD, path) : xstrdup("");

	(void)body;
	text_copy(answer->answer.text, sizeof(answer->answer.text), problem ? problem : "");
	return problem || errno == ENOENT ? 0 : fail_errno(err, "read %s", path);
}

static int keep_up(const union operation_body *body, struct message *answer, struct error *err)
{
	static unsigned running[TASKS];
	const struct task_order order = { .task = body->number == UPKEEP_REVIEW ? TASK_REVIEW
										: TASK_SNAPSHOT };

	(void)answer;
	if (body->number == UPKEEP_REFIT)
		return loop_ended() ? 0 : refit(-1, err);
	return running[order.task] ? 0 : task_detach(&order, -1, &running[order.task], err);
}

static int resume(const union operation_body *body, struct message *answer, struct error *err)
{
	(void)answer, (void)err;
	partings_release(body->number);
	return 0;
}

static int end_jail(const union operation_body *body, struct message *answer, struct error *err)
{
	(void)answer;
	if (jail_is_frozen())
		return fail(err, "the jail is frozen");
	loop_end(xstrdup(body->named.name));
	return 0;
}

static void perform(const struct operation *operation, const union operation_body *body)
{
	AUTO_MESSAGE struct message answer = { .type = MSG_ANSWER };
	struct error err = { "the monitor does not do that for this jail" };

	if ((operation->check && !operation->check(jail, body)) ||
	    operation->act(body, &answer, &err) < 0)
		answer = (struct message){ .type = MSG_REFUSED, .text = err };
	if (message_send(jail->fds[FD_ANSWERS], &answer) < 0)
		loop_end("warden_died");
}

/* Reads what has come of the next operation, and does it once it is whole. False at the end. */
static bool hear(void)
{
	static struct operation_packet packet;
	static size_t have;

	for (;;) {
		const bool numbered = have >= sizeof(packet.number);

		if (numbered && packet.number >= OPERATIONS)
			return false;

		const size_t size =
			sizeof(packet.number) + (numbered ? operations[packet.number].size : 0);
		if (have == size)
			break;

		const ssize_t got =
			read(jail->fds[FD_OPERATIONS], (char *)&packet + have, size - have);
		if (got <= 0)
			return got < 0 && errno == EAGAIN;
		have += (size_t)got;
	}
	have = 0;
	perform(&operations[packet.number], &packet.body);
	return true;
}

static void on_readable(void *unused)
{
	(void)unused;
	if (!hear())
		loop_end("warden_died");
}

void operations_start(void)
{
	loop_watch(jail->fds[FD_OPERATIONS], LOOP_PACED, on_readable, NULL);
}

void operations_finish(uint64_t most_ms)
{
	struct pollfd readable = { jail->fds[FD_OPERATIONS], POLLIN, 0 };
	const uint64_t deadline = clock_ms() + most_ms;

	for (uint64_t now; (now = clock_ms()) < deadline &&
			   poll(&readable, 1, (int)(deadline - now)) != 0 && hear();)
		continue;
}
