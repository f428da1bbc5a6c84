#include "libexec/proxy/course.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/sys/process.h"
#include "libexec/proxy/asks.h"
#include "libexec/proxy/refusal.h"
#include "libexec/proxy/rewrite.h"
#include "libexec/proxy/values.h"

/* How long the end of a body's last word is waited for. */
#define HOLD_MS 50
#define VALUE_POLL_MS 1000

enum stage { JUDGING, ASKING, FETCHING, SENDING, REFUSING, OVER };

struct course {
	enum stage stage;
	const struct destination *destination;
	struct decision decision;
	struct ask *ask;
	struct masker masker;
	uint64_t heard_ms; /* when a part of the response's body last came */
	uint32_t serial;
	bool is_bulk; /* a pause in the response is the network's, or ours */
	bool told_waiting, is_reported;
};

static int warden = -1;
static uint32_t last_serial;

void courses_report_to(int socket)
{
	warden = socket;
}

#define PUT(member, text) text_copy(member, sizeof(member), (text) ? (text) : "")

static void report(const struct exchange *exchange, enum use_outcome outcome, int status,
		   const char *explanation)
{
	struct course *course = exchange->course;
	const struct decision *decision = &course->decision;
	struct message message = {
		.type = MSG_USE,
		.use = { outcome, course->destination->port, (uint16_t)status,
			 .serial = course->serial },
	};
	struct credential_use *use = &message.use;
	AUTO_FREE char *refs = NULL;

	if (course->is_reported)
		return;
	course->is_reported = outcome != USE_WAITING && outcome != USE_BEGUN;
	for (size_t i = 0; i < decision->push.count && (!refs || strlen(refs) < sizeof(use->refs));
	     i++)
		xappend(&refs, "%s%s %.12s..%.12s", i ? ", " : "", decision->push.commands[i].ref,
			decision->push.commands[i].from, decision->push.commands[i].to);
	if (!PUT(use->refs, refs))
		memcpy(use->refs + sizeof(use->refs) - sizeof("..."), "...", sizeof("..."));
	PUT(use->credential, decision->credential ? decision->credential->name : NULL);
	PUT(use->method, exchange->method);
	PUT(use->host, course->destination->host);
	PUT(use->path, exchange->target);
	PUT(use->explanation, explanation);
	PUT(use->setting, decision->setting);

	const size_t path = strcspn(use->path, "?#");
	memset(use->path + path, 0, sizeof(use->path) - path);
	/* Without a log, no credential is to be used. */
	if (message_send(warden, &message) < 0)
		_exit(1);
}

static enum stage refuse(struct exchange *exchange, enum use_outcome outcome, int status,
			 char *explanation)
{
	decision_refuse(&exchange->course->decision, outcome, status, explanation);
	return REFUSING;
}

static enum stage judge(struct exchange *exchange)
{
	struct course *course = exchange->course;

	if (!decide(course->destination, exchange, &course->decision))
		return JUDGING;
	if (course->decision.outcome != USE_WAITING)
		return course->decision.outcome == USE_SENT ? FETCHING : REFUSING;
	return ASKING;
}

static enum stage await_approval(struct exchange *exchange)
{
	struct course *course = exchange->course;

	if (!course->ask && !(course->ask = ask_begin(course->decision.question)))
		return ASKING;

	const struct ask *ask = course->ask;
	if (ask->state == ASK_WAITING && !course->told_waiting) {
		AUTO_FREE char *wait = format_duration(ask->news.number);
		AUTO_FREE char *notice = xformat(
			"%.300s is waiting up to %s for an admin to run: agentjail approve %s",
			course->decision.question, wait, ask->news.id);

		report(exchange, USE_WAITING, 0, notice);
		course->told_waiting = true;
	}
	if (ask->state == ASK_REFUSED)
		return refuse(exchange, USE_NOT_APPROVED, 403,
			      xformat("this needs approval, and %s", ask->news.text));
	return ask->state == ASK_APPROVED ? FETCHING : ASKING;
}

static enum stage relay(struct exchange *exchange);

static enum stage await_value(struct exchange *exchange)
{
	struct course *course = exchange->course;
	const char *name = course->decision.credential->name, *value;
	const enum value_state state = value_get(name, &value);

	if (state == VALUE_FAILED)
		return refuse(
			exchange, USE_NO_VALUE, 502,
			xformat("the credential %s has no value now; `agentjail log` tells an "
				"admin why",
				name));
	if (state == VALUE_COMING)
		return FETCHING;
	rewrite_request(exchange, course->destination, &course->decision, value, &course->masker);
	report(exchange, USE_BEGUN, 0, NULL);
	/* At once, so that HTTP/2 can end a request without a body at its head. */
	return relay(exchange);
}

/* Nothing marks the end of a word in a WebSocket's or gRPC's message. */
static bool may_hold(const struct exchange *exchange)
{
	return exchange->response.has_come != WHOLE && !exchange->tunnel && !exchange->loss &&
	       (exchange->course->is_bulk || clock_ms() - exchange->course->heard_ms < HOLD_MS) &&
	       !text_after(fields_get(&exchange->response.head, "content-type"),
			   "application/grpc");
}

static void pass_response(struct exchange *exchange)
{
	struct course *course = exchange->course;
	struct half *response = &exchange->response;

	if (!response->is_cleared) {
		rewrite_response(&response->head, response->length, &course->masker);
		response->is_cleared = HEAD;
		if (exchange->status == 401)
			value_doubt(course->decision.credential->name);
		report(exchange, USE_SENT, exchange->status, NULL);
	}
	if (evbuffer_get_length(response->came))
		course->heard_ms = clock_ms();
	course->is_bulk = course->is_bulk || response->length != LENGTH_UNKNOWN ||
			  half_backlog(response) >= BACKLOG_MAX / 2;
	masker_pass(&course->masker, response->came, response->cleared, may_hold(exchange));
	if (response->has_come == WHOLE) {
		rewrite_response(&response->trailers, LENGTH_UNKNOWN, &course->masker);
		response->is_cleared = WHOLE;
	}
}

static enum stage fail_midway(struct exchange *exchange)
{
	const char *reason = exchange->fault ? exchange->fault : exchange->loss;

	report(exchange, USE_SENT, 0, reason);
	if (!exchange->response.is_cleared && !exchange->may_repeat)
		return refuse(exchange, USE_SENT, exchange->fault ? 400 : 502,
			      xformat("no answer from %s: %s", exchange->course->destination->host,
				      reason));
	/* What did come goes out first. */
	exchange->reset = exchange->fault || !exchange->response.is_cleared ||
			  (exchange->response.is_sent && !half_backlog(&exchange->response));
	return exchange->reset ? OVER : SENDING;
}

static enum stage relay(struct exchange *exchange)
{
	struct half *request = &exchange->request;

	/* A request's trailers have not been judged. */
	fields_free(&request->trailers);
	evbuffer_add_buffer(request->cleared, request->came);
	request->is_cleared = request->has_come;
	if (exchange->response.has_come)
		pass_response(exchange);
	if (exchange->response.is_cleared == WHOLE)
		return OVER;
	return exchange->loss || exchange->fault ? fail_midway(exchange) : SENDING;
}

static enum stage answer_refusal(struct exchange *exchange)
{
	const struct decision *decision = &exchange->course->decision;

	report(exchange, decision->outcome, decision->status, decision->explanation);
	if (refusal_needs_whole_request(decision) && exchange->request.has_come != WHOLE &&
	    !exchange->fault)
		return REFUSING;
	refusal_write(exchange, decision);
	return OVER;
}

static size_t waiting_bytes(const struct exchange *exchange)
{
	return evbuffer_get_length(exchange->request.came) +
	       evbuffer_get_length(exchange->response.came) + exchange->course->masker.held;
}

bool course_advance(struct exchange *exchange, const struct destination *destination)
{
	static enum stage (*const steps[OVER])(struct exchange *) = {
		[JUDGING] = judge, [ASKING] = await_approval,	[FETCHING] = await_value,
		[SENDING] = relay, [REFUSING] = answer_refusal,
	};
	struct half *request = &exchange->request;

	if (!request->has_come && !exchange->fault)
		return false;
	if (!exchange->course) {
		exchange->course = xcalloc(1, sizeof(*exchange->course));
		exchange->course->destination = destination;
		exchange->course->serial = ++last_serial;
	}

	struct course *course = exchange->course;
	const enum stage stage = course->stage;
	const size_t waiting = waiting_bytes(exchange);
	const unsigned cleared = request->is_cleared + exchange->response.is_cleared;
	if (stage != OVER)
		course->stage = steps[stage](exchange);
	if (course->stage >= REFUSING) {
		buffer_clear(request->came);
		buffer_clear(request->cleared);
	}
	return course->stage != stage || waiting_bytes(exchange) != waiting ||
	       request->is_cleared + exchange->response.is_cleared != cleared;
}

bool course_needs_server(const struct exchange *exchange)
{
	return exchange->course && exchange->course->stage == SENDING && !exchange->loss;
}

uint64_t course_patience_ms(const struct exchange *exchange)
{
	const struct course *course = exchange->course;

	return !course					 ? UNLIMITED
	       : course->stage == FETCHING		 ? VALUE_POLL_MS
	       : course->masker.held && !course->is_bulk ? HOLD_MS
							 : UNLIMITED;
}

void course_end(struct exchange *exchange)
{
	struct course *course = exchange->course;

	if (!course)
		return;
	if (course->stage == SENDING)
		report(exchange, USE_SENT, 0, "the client left before the answer");
	if (course->ask)
		ask_end(course->ask);
	decision_free(&course->decision);
	masker_free(&course->masker);
	free(course);
	exchange->course = NULL;
}
