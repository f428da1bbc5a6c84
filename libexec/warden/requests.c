/* The jail's socket, and the same requests from an admin. docs/protocol.md has the contract. */
#include "libexec/warden/requests.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/time.h>

#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/policy/grant_parse.h"
#include "lib/policy/tool.h"
#include "lib/store/audit_budget.h"
#include "lib/store/config_files.h"
#include "lib/store/keeper.h"
#include "lib/sys/installed.h"
#include "lib/sys/random.h"

#define CLIENTS_MAX 64
#define USUAL_SECONDS 300

static void send_json(int socket, json_t *answer)
{
	AUTO_FREE char *line = json_line(answer);

	/* A client that does not read its answers loses them, and then its connection. */
	if (send(socket, line, strlen(line), MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
		shutdown(socket, SHUT_RDWR);
	json_decref(answer);
}

static json_t *refusal(const char *reason)
{
	return json_pack("{sb so}", "ok", false, "error", json_text(reason));
}

void client_answer(const struct client *client, json_t *answer)
{
	send_json(client->socket, answer);
}

int client_refuse(const struct client *client, const char *reason)
{
	client_answer(client, refusal(reason));
	return -1;
}

int new_id(const struct server *server, char id[ID_LENGTH + 1], struct error *err)
{
	AUTO_FREE char *digits = random_hex(ID_LENGTH);

	if (!digits)
		return fail_errno(err, "draw an id");
	text_copy(id, ID_LENGTH + 1, digits);
	memcpy(id, server->jail->entry.id, ID_JAIL_LENGTH);
	return 0;
}

static json_t *success(json_t *fields)
{
	json_t *answer = json_pack("{sb}", "ok", true);

	json_object_update_new(answer, fields);
	return answer;
}

static int time_for(const struct client *client, uint64_t *seconds, struct error *err)
{
	const uint64_t most = jail_setting(client->server->jail, KEY_MAX_GRANT_TIME);
	AUTO_FREE char *text = format_duration(most);

	*seconds = client->request.seconds;
	if (*seconds == 0)
		*seconds = client->request.flags & REQUEST_HOLD ? most : MIN(most, USUAL_SECONDS);
	return *seconds > most ? fail(err, "that is longer than max_grant_time = %s", text) : 0;
}

/* The reason plays no part here. `id` is NULL unless an admin has approved. */
static int ask_for_grant(struct client *client, const char *id, const char *approver,
			 struct error *err)
{
	struct server *server = client->server;
	const struct access *access = &server->jail->access;
	AUTO_GRANT struct grant grant = { 0 };
	char drawn[ID_LENGTH + 1];
	uint64_t seconds;
	bool asks;

	if (grant_parse(client->words.item[0], &grant, err) < 0 ||
	    grant_expand(&grant, installed_read, err) < 0 || time_for(client, &seconds, err) < 0)
		return -1;

	const char *veto = access_veto(access, &grant);
	const struct ceiling *ceiling = ceilings_judge(&access->ceilings, &grant, &asks);
	AUTO_FREE char *text = xstrdup(grant.text);
	if (!veto && access_has(access, &grant)) {
		client_answer(client,
			      success(json_pack("{sn so}", "id", "grant", json_text(text))));
		return 0;
	}
	if (veto || !ceiling) {
		const char *reason = veto ? veto : "not_requestable";
		AUTO_JSON json_t *why = why_denied(access, "request", text, reason);

		denial_note(server, "request", text, reason, NULL);
		return fail(err, "%.300s is refused: %s", text, json_get_text(why, "explanation"));
	}
	if (asks && !id) {
		AUTO_FREE char *shown = text_escape_word(text);

		return petition_start(client, shown, seconds, err);
	}

	const struct grant_order order = {
		&grant,
		ceiling->grant.subject,
		id ? id : drawn,
		client->request.reason,
		approver,
		seconds,
		client->request.flags & REQUEST_HOLD ? client : NULL,
	};
	if ((!id && new_id(server, drawn, err) < 0) || grant_start(server, &order, err) < 0)
		return -1;
	client_answer(client,
		      success(json_pack("{ss so so}", "id", order.id, "grant", json_text(text),
					"seconds", json_quantity(seconds))));
	return 0;
}

/* Tools are as the configuration has them now, which is what the tool's own warden will read. */
static int ask_for_tool(struct client *client, struct error *err)
{
	AUTO_CONFIG struct config config = { 0 };
	AUTO_POLICY struct policy policy = { 0 };
	AUTO_FREE char *shown = xstrdup("tool");
	const int verdict = config_load(&config, err) < 0
				    ? -1
				    : tool_resolve(&config, &client->server->jail->policy,
						   &client->words, &policy, err);

	for (size_t i = 0; i < client->words.count; i++) {
		AUTO_FREE char *word = text_escape_word(client->words.item[i]);

		xappend(&shown, "%s%s", i ? " " : ":", word[0] ? word : "''");
	}
	if (verdict > TOOL_PERMITTED)
		denial_note(client->server, "tool", client->words.item[0],
			    verdict == TOOL_UNLISTED ? "not_a_tool" : "arguments", NULL);
	if (verdict != TOOL_PERMITTED)
		return -1;
	return policy_number(&policy, KEY_CONFIRM) ? petition_start(client, shown, 0, err)
						   : run_start(client, false, err);
}

int client_fulfil(struct client *client, const char *id, const char *approver, struct error *err)
{
	return client->request.verb == VERB_TOOL ? run_start(client, true, err)
						 : ask_for_grant(client, id, approver, err);
}

static json_t *end_grants(struct server *server, const char *which, const char *reason,
			  struct error *err)
{
	AUTO_GRANT struct grant grant = { 0 };
	const bool spelt = grant_parse(which, &grant, err) == 0;
	const unsigned ended = grants_end(server, spelt ? grant.text : which, NULL, reason);

	if (!ended && which[0]) {
		fail(err, "there is no live grant %.300s", which);
		return NULL;
	}
	return json_pack("{si sb}", "ended", (int)ended, "jail_ended", server->end != NULL);
}

static json_t *describe_usage(const struct server *server)
{
	AUTO_JSON json_t *waiting = petitions_describe(server);
	json_t *usage = traffic_usage(server);

	json_object_update_new(
		usage, json_pack("{so so so}", "denials", json_quantity(server->denials.total),
				 "grants", json_quantity(server->jail->access.grant_count),
				 "waiting", json_quantity(json_array_size(waiting))));
	return usage;
}

/* All that is answered at once. */
static json_t *consult(struct server *server, const struct request *request,
		       const struct strings *words, bool admin, struct error *err)
{
	const enum verb verb = request->verb;

	if (verb == VERB_DENIALS) {
		server_catch_up(server);
		return json_pack("{so}", "denials", denials_describe(server));
	}
	if (verb == VERB_WHY)
		return why_answer(&server->jail->access, words->item[0], err);
	if (verb == VERB_GRANTS) {
		AUTO_FREE char *problem = keeper_problem(server->jail->entry.account);

		return json_pack("{so so so}", "grants", grants_describe(server), "waiting",
				 petitions_describe(server), "state_problem",
				 problem && keeper_is_wanted(&server->jail->policy)
					 ? json_text(problem)
					 : json_null());
	}
	if (admin && verb == VERB_USAGE)
		return describe_usage(server);
	if (verb == (admin ? VERB_REVOKE : VERB_RELEASE))
		return end_grants(server, words->item[0], admin ? "revoked" : "released", err);
	if (admin && (verb == VERB_APPROVE || verb == VERB_DENY))
		return petition_decide(server, words->item[0], verb == VERB_APPROVE,
				       request->reason, err) < 0
			       ? NULL
			       : json_object();
	fail(err, "that is not for %s to ask", admin ? "an admin" : "an agent");
	return NULL;
}

void requests_hear_admin(struct server *server, int socket, struct request *request)
{
	AUTO_STRINGS struct strings words = { 0 };
	struct error err;
	json_t *fields = request_decode(request, sizeof(*request), request, &words, &err) < 0
				 ? NULL
				 : consult(server, request, &words, true, &err);

	send_json(socket, fields ? success(fields) : refusal(err.text));
}

static int obey(struct client *client, const void *packet, size_t length, struct error *err)
{
	strings_free(&client->words);
	if (request_decode(packet, length, &client->request, &client->words, err) < 0)
		return -1;

	/* Nothing is asked for that the log could not take. */
	const bool logged =
		client->request.verb == VERB_REQUEST || client->request.verb == VERB_TOOL;
	const uint64_t wait_ms =
		logged ? budget_wait_ms(client->server->jail->entry.account, "grant") : 0;
	if (wait_ms) {
		alerts_count(client->server, "suppressed");
		return fail(
			err,
			"requests come faster than the audit log takes them; try again in %" PRIu64
			"s",
			wait_ms / 1000 + 1);
	}
	if (client->request.verb == VERB_REQUEST)
		return ask_for_grant(client, NULL, NULL, err);
	if (client->request.verb == VERB_TOOL)
		return ask_for_tool(client, err);

	json_t *fields = consult(client->server, &client->request, &client->words, false, err);
	if (fields)
		client_answer(client, success(fields));
	return fields ? 0 : -1;
}

static void do_nothing(int number)
{
	(void)number;
}

/*
 * We take no descriptor that comes with a packet, but the kernel closes it in our time, and a
 * socket with SO_LINGER then sleeps for as long as the agent likes. A signal ends that sleep.
 */
static void interrupt_sleeps(bool on)
{
	const struct timeval often = { 0, on ? 10000 : 0 };

	setitimer(ITIMER_REAL, &(struct itimerval){ often, often }, NULL);
}

static void drop(struct client *client)
{
	if (client->petition)
		petition_withdraw(client->petition);
	if (client->run)
		run_abandon(client->run);
	grants_end(client->server, NULL, client, "released");
	if (client->readable)
		event_free(client->readable);
	interrupt_sleeps(true);
	close_fd(&client->socket);
	interrupt_sleeps(false);
	strings_free(&client->words);
	LIST_REMOVE(client, link);
	client->server->client_count--;
	free(client);
}

static void hear_client(evutil_socket_t socket, short what, void *context)
{
	struct client *client = context;
	struct server *server = client->server;
	struct request packet;
	struct error err;

	(void)what;
	server_pace(server);
	if (server->in_debt)
		return;
	interrupt_sleeps(true);

	const ssize_t length = recv(socket, &packet, sizeof(packet), MSG_TRUNC | MSG_DONTWAIT);
	const bool early = length < 0 && errno == EAGAIN;
	interrupt_sleeps(false);
	if (early)
		return;
	/* What an admin is shown must not change under them, so a second request ends the first. */
	if (length <= 0 || client->petition || client->run)
		drop(client);
	else if (obey(client, &packet, (size_t)length, &err) < 0)
		client_refuse(client, err.text);
}

void client_add(struct server *server, int socket)
{
	struct client *client = xcalloc(1, sizeof(*client));

	*client = (struct client){ .server = server, .socket = socket };
	client->readable =
		event_new(server->events, socket, EV_READ | EV_PERSIST, hear_client, client);
	LIST_INSERT_HEAD(&server->clients, client, link);
	if (++server->client_count > CLIENTS_MAX || !client->readable ||
	    event_add(client->readable, NULL) < 0) {
		client_refuse(client, "the jail's socket has too many connections");
		drop(client);
	}
	server_pace(server);
}

void requests_end(struct server *server)
{
	grants_end(server, "", NULL, "jail_ended");
	for (struct client *next, *client = LIST_FIRST(&server->clients); client; client = next) {
		next = LIST_NEXT(client, link);
		drop(client);
	}
}

static void requests_accept(evutil_socket_t listener, short what, void *server)
{
	const int socket = server_accept(server, listener, SOCK_NONBLOCK);

	(void)what;
	if (socket >= 0)
		client_add(server, socket);
}

int requests_start(struct server *server)
{
	if (signal(SIGALRM, do_nothing) == SIG_ERR)
		return -1;
	return server_watch(server, server->jail->requests, EV_READ, requests_accept);
}
