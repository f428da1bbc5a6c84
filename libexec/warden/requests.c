#include "libexec/warden/requests.h"

#include <fcntl.h>
#include <sys/queue.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/text.h"
#include "lib/policy/grant_parse.h"
#include "lib/policy/why.h"
#include "lib/sys/loop.h"
#include "lib/sys/process.h"
#include "lib/sys/timestamp.h"
#include "libexec/warden/answers.h"
#include "libexec/warden/denials.h"
#include "libexec/warden/events.h"
#include "libexec/warden/grants.h"
#include "libexec/warden/monitor.h"
#include "libexec/warden/orders.h"
#include "libexec/warden/restart.h"
#include "libexec/warden/tools.h"
#include "libexec/warden/unattended.h"

#define CLIENTS_MAX 64

/* A connection to the jail's socket. It has one request under way at most. */
struct client {
	LIST_ENTRY(client) link;
	struct wakeup *readable, *patience;
	int socket;
	struct request request;
	struct strings words;
	char id[ID_LENGTH + 1]; /* of the request that the monitor has yet to decide, or empty */
	char *text;		/* the grant that it is for */
	json_t *waiting;	/* while an admin must approve */
	struct strings held;	/* the ids of the grants that end with it */
	struct tool_run *run;
};

static struct requests_setup setup;
static LIST_HEAD(, client) clients;
static unsigned count;

static json_t *describe_waiting(void)
{
	const struct client *client;
	json_t *all = unattended_describe();

	LIST_FOREACH(client, &clients, link)
		if (client->waiting)
			json_array_insert(all, 0, client->waiting);
	return all;
}

static json_t *describe_grants(void)
{
	struct message state;
	struct error err;
	const char *problem =
		monitor_tell(OP_STATE, "", &state, &err) < 0 ? err.text : state.answer.text;

	return json_pack("{so so so}", "grants", grants_describe(), "waiting", describe_waiting(),
			 "state_problem", problem[0] ? json_text(problem) : json_null());
}

static json_t *describe_usage(void)
{
	AUTO_JSON json_t *waiting = describe_waiting();
	json_t *usage = setup.usage();

	json_object_update_new(usage,
			       json_pack("{so so so}", "denials", json_quantity(denials_total()),
					 "grants", json_quantity(grants_access()->grant_count),
					 "waiting", json_quantity(json_array_size(waiting))));
	return usage;
}

static json_t *release(const char *which, struct error *err)
{
	AUTO_GRANT struct grant grant = { 0 };
	const char *wanted = grant_parse(which, &grant, err) == 0 ? grant.text : which;
	struct message answer = { 0 };
	int ended = unattended_withdraw(wanted);

	/* Ending one may end others, so each search starts afresh. */
	for (const char *id; ended < GRANTS_MAX && (id = grants_find(wanted)); ended++) {
		if (monitor_tell(OP_RELEASE, id, &answer, err) < 0)
			return NULL;
		setup.hear_monitor();
	}
	if (ended || !which[0])
		return json_pack("{si sb}", "ended", ended, "jail_ended",
				 answer.answer.number != 0);
	fail(err, "there is no live grant %.300s", which);
	return NULL;
}

/* All that is answered at once. */
static int consult(int socket, enum verb verb, const struct strings *words, bool admin,
		   struct error *err)
{
	json_t *fields = NULL;

	fail(err, "that is not for %s to ask", admin ? "an admin" : "an agent");
	if (verb == VERB_DENIALS) {
		setup.catch_up();
		fields = json_pack("{so}", "denials", denials_describe());
	} else if (verb == VERB_WHY) {
		fields = why_answer(grants_access(), words->item[0], err);
	} else if (verb == (admin ? VERB_USAGE : VERB_GRANTS)) {
		fields = admin ? describe_usage() : describe_grants();
	} else if (verb == VERB_RELEASE && !admin) {
		fields = release(words->item[0], err);
	} else if (verb == VERB_RESTART && !admin) {
		restart_soon();
		fields = json_object();
	}
	if (fields)
		answer_succeed(socket, fields);
	return fields ? 0 : -1;
}

void requests_answer_admin(int socket, struct request *request)
{
	AUTO_STRINGS struct strings words = { 0 };
	struct error err;

	if (request_decode(request, sizeof(*request), request, &words, &err) < 0 ||
	    consult(socket, request->verb, &words, true, &err) < 0)
		answer_refuse(socket, err.text);
}

/* The client has no request under way any more. */
static void settle(struct client *client)
{
	client->id[0] = '\0';
	json_decref(client->waiting);
	client->waiting = NULL;
	loop_cancel(&client->patience);
}

static void on_patience(void *context)
{
	struct client *client = context;
	AUTO_FREE char *text = xformat("no admin has answered in time; request %s still waits, so "
				       "ask again later, or release it",
				       client->id);

	unattended_keep(client->text, client->waiting);
	answer_refuse(client->socket, text);
	settle(client);
}

/* A request for a grant waits for longer than its client. */
static void await(struct client *client, uint32_t wait)
{
	if (client->request.verb != VERB_TOOL) {
		wait = MIN(client->request.wait ? client->request.wait : WAIT_SECONDS, wait);
		client->patience = loop_timer(on_patience, client);
		loop_delay(client->patience, (uint64_t)wait * 1000);
	}
	answer_send(client->socket,
		    json_pack("{ss sI}", "waiting", client->id, "wait", (json_int_t)wait));
}

static void note_waiting(struct client *client, uint32_t wait)
{
	const bool tool = client->request.verb == VERB_TOOL;
	AUTO_FREE char *shown = tool ? xstrdup("tool") : text_escape_word(client->text);

	for (size_t i = 0; tool && i < client->words.count; i++) {
		AUTO_FREE char *word = text_escape_word(client->words.item[i]);

		xappend(&shown, "%s%s", i ? " " : ":", word[0] ? word : "''");
	}
	json_decref(client->waiting);
	client->waiting =
		json_pack("{ss so ss ss ss so so sI}", "id", client->id, "time", json_time(),
			  "account", setup.account, "jail", setup.jail, "request", shown, "seconds",
			  tool ? json_null() : json_quantity(client->request.seconds), "reason",
			  json_text(client->request.reason), "wait", (json_int_t)wait);
	await(client, wait);
}

static void hand_over(struct client *client, uint64_t seconds)
{
	if (client->request.flags & REQUEST_HOLD)
		strings_add(&client->held, client->id);
	answer_succeed(client->socket,
		       json_pack("{ss so so}", "id", client->id, "grant", json_text(client->text),
				 "seconds", json_quantity(seconds)));
}

static void conclude(struct client *client, struct message *notice)
{
	struct error err = { "" };

	if (notice->type == MSG_GRANTED) {
		hand_over(client, notice->granted.seconds);
	} else if (notice->type == MSG_NEWS) {
		if (notice->news.number)
			denial_note("tool", client->words.item[0],
				    notice->news.number == TOOL_UNLISTED ? "not_a_tool"
									 : "arguments",
				    NULL);
		answer_refuse(client->socket, notice->news.text);
	} else if (tool_run_start(&client->run, take_fd(&notice->fds[0]), client->socket, &err) <
		   0) {
		answer_refuse(client->socket, err.text);
	}
	settle(client);
}

static void forget_held(struct strings *held, const char *id)
{
	for (size_t i = 0; i < held->count; i++) {
		if (!text_equal(held->item[i], id))
			continue;
		free(held->item[i]);
		held->item[i] = held->item[--held->count];
		held->item[held->count] = NULL;
	}
}

void requests_hear(struct message *notice)
{
	const char *id = notice->type == MSG_GRANTED ? notice->granted.id : notice->news.id;
	const bool ended = notice->type == MSG_NEWS && notice->news.kind == NEWS_ENDED;
	const bool waits = notice->type == MSG_NEWS && notice->news.kind == NEWS_WAITING;
	struct client *client;

	LIST_FOREACH(client, &clients, link) {
		if (ended)
			forget_held(&client->held, id);
		else if (text_equal(client->id, id))
			break;
	}
	if (!client && unattended_hear(notice))
		return;
	/* A tool's client can go before its builder has said that an admin must approve. */
	if (waits && !client)
		monitor_tell(OP_RELEASE, id, NULL, NULL);
	else if (waits)
		note_waiting(client, notice->news.number);
	else if (client)
		conclude(client, notice);
}

/* Returns 0 if nothing has been asked for that grant without a client. */
static int take_over(struct client *client, struct error *err)
{
	struct standing found;

	if (!unattended_take(client->text, &found))
		return 0;
	if (found.state == STANDING_DENIED)
		return fail(err, "%s", found.refusal.text);
	text_copy(client->id, sizeof(client->id), found.id);
	if (found.state == STANDING_GRANTED) {
		hand_over(client, found.seconds);
		settle(client);
	} else {
		client->waiting = found.waiting;
		await(client, WAIT_SECONDS_MAX);
	}
	return 1;
}

static int ask_monitor(struct client *client, struct error *err)
{
	const bool tool = client->request.verb == VERB_TOOL;
	struct request_order order = { 0 };
	struct message answer;

	free(client->text);
	client->text = NULL;

	const int wanted = tool ? order_tool(&client->request, &client->words, &order, err)
				: order_grant(&client->request, client->words.item[0],
					      setup.shipped, &order, &client->text, err);
	if (wanted == 0)
		answer_succeed(client->socket,
			       json_pack("{sn so}", "id", "grant", json_text(client->text)));
	if (wanted <= 0)
		return wanted;
	const int taken = tool ? 0 : take_over(client, err);
	if (taken)
		return taken;
	if (monitor_ask(tool ? OP_TOOL : OP_GRANT, &order, sizeof(order), &answer, err) < 0)
		return -1;
	client->request.seconds = order.seconds;
	text_copy(client->id, sizeof(client->id), answer.answer.text);
	setup.hear_monitor();
	return 0;
}

static int obey(struct client *client, const void *packet, size_t length, struct error *err)
{
	strings_free(&client->words);
	if (request_decode(packet, length, &client->request, &client->words, err) < 0)
		return -1;
	if (client->request.verb == VERB_REQUEST || client->request.verb == VERB_TOOL)
		return ask_monitor(client, err);
	return consult(client->socket, client->request.verb, &client->words, false, err);
}

static void drop(struct client *client)
{
	LIST_REMOVE(client, link);
	count--;
	if (client->waiting && client->request.verb == VERB_REQUEST)
		unattended_keep(client->text, client->waiting);
	else if (client->id[0])
		strings_add(&client->held, client->id);
	settle(client);
	for (size_t i = 0; i < client->held.count; i++)
		monitor_tell(OP_RELEASE, client->held.item[i], NULL, NULL);
	if (client->run)
		tool_run_abandon(&client->run);
	loop_cancel(&client->readable);
	interrupt_sleeps(true);
	close_fd(&client->socket);
	interrupt_sleeps(false);
	strings_free(&client->words);
	strings_free(&client->held);
	free(client->text);
	free(client);
}

static void hear_client(void *context)
{
	struct client *client = context;
	struct request packet;
	struct error err;

	setup.hear_monitor();
	interrupt_sleeps(true);

	const ssize_t length =
		recv(client->socket, &packet, sizeof(packet), MSG_TRUNC | MSG_DONTWAIT);
	const bool early = length < 0 && errno == EAGAIN;
	interrupt_sleeps(false);
	if (early)
		return;
	/* What an admin is shown must not change under them, so a second request gets no answer. */
	if (length <= 0 || client->id[0] || client->run)
		drop(client);
	else if (obey(client, &packet, (size_t)length, &err) < 0)
		answer_refuse(client->socket, err.text);
}

void requests_add(int socket)
{
	struct client *client = xcalloc(1, sizeof(*client));

	*client = (struct client){ .readable = loop_watch(socket, LOOP_PACED, hear_client, client),
				   .socket = socket };
	LIST_INSERT_HEAD(&clients, client, link);
	if (++count > CLIENTS_MAX || fcntl(socket, F_SETFL, O_NONBLOCK) < 0) {
		answer_refuse(socket, "the jail's socket has too many connections");
		drop(client);
	}
}

void requests_start(const struct requests_setup *given)
{
	setup = *given;
}
