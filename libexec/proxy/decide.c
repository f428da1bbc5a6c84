#include "libexec/proxy/decide.h"

#include <fnmatch.h>
#include <strings.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/text.h"
#include "lib/proto/request.h"
#include "libexec/proxy/intent.h"
#include "libexec/proxy/wire_graphql.h"

struct matter {
	const struct destination *destination;
	const struct half *request;
	const struct intent *intent;
};

void decision_refuse(struct decision *decision, enum use_outcome outcome, int status,
		     char *explanation)
{
	free(decision->explanation);
	decision->outcome = outcome;
	decision->status = status;
	decision->explanation = explanation;
}

void decision_free(struct decision *decision)
{
	push_free(&decision->push);
	free(decision->question);
	free(decision->explanation);
	free(decision->setting);
	*decision = (struct decision){ 0 };
}

static void refuse_malformed(struct decision *decision, const char *fault)
{
	decision_refuse(decision, USE_MALFORMED, 400, xformat("the request is refused: %s", fault));
}

/* A rule's pattern cannot have every character that a path can. */
static void suggest(struct decision *decision, const char *key, const char *first,
		    const char *second, const char *flag)
{
	AUTO_FREE char *words = xformat("%s%s", first, second);

	if (text_is_printable(words) && !strpbrk(words, "*%;#\\\"'") && strlen(words) < 400)
		decision->setting = xformat("%s = %s %s%s", key, first, second, flag);
}

static void refuse_push(const struct matter *matter, const struct push_command *command,
			struct decision *decision)
{
	const char *name = decision->credential->name,
		   *repository = matter->intent->repository_text;
	AUTO_FREE char *pushes =
		credential_pushes(decision->credential, &matter->intent->repository);

	decision_refuse(
		decision, USE_UNLISTED, 403,
		pushes && command
			? xformat("the credential %s may not %s %s; here it may push %s", name,
				  command->deletes ? "delete" : "push", command->ref, pushes)
			: xformat("the credential %s may not push to %s", name, repository));
	suggest(decision, "push", repository, command ? command->ref : "refs/heads/BRANCH",
		command && command->deletes ? " delete" : "");
}

static const char *find_harmful_option(const struct decision *decision)
{
	const struct service *service = decision->credential->service;
	const struct strings *options = &decision->push.options;
	AUTO_STRINGS struct strings harmless = { 0 };

	if (!service || !service->push_options)
		return NULL;
	text_split(service->push_options, " ", &harmless);
	for (size_t i = 0; i < options->count; i++) {
		size_t at = 0;

		while (at < harmless.count && fnmatch(harmless.item[at], options->item[i], 0) != 0)
			at++;
		if (at == harmless.count)
			return options->item[i];
	}
	return NULL;
}

static void judge_commands(const struct matter *matter, struct decision *decision)
{
	const char *option = find_harmful_option(decision);

	for (size_t i = 0; i < decision->push.count; i++) {
		const struct push_command *command = &decision->push.commands[i];
		const enum ruling ruling =
			credential_judge_ref(decision->credential, &matter->intent->repository,
					     command->ref, command->deletes);

		if (ruling == RULING_UNLISTED) {
			refuse_push(matter, command, decision);
			return;
		}
		if (ruling == RULING_ASKS && !decision->question)
			decision->question =
				xformat("push:%s %s%s", decision->credential->name,
					matter->destination->host, matter->intent->repository_text);
		if (ruling == RULING_ASKS)
			xappend(&decision->question, " %s %s..%s", command->ref, command->from,
				command->to);
	}
	if (option)
		decision_refuse(decision, USE_GUARDED, 403,
				xformat("the push option %.*s could move a ref that no push line "
					"allows; leave it out",
					(int)strcspn(option, "="), option));
}

static bool judge_push(const struct matter *matter, struct decision *decision)
{
	const struct half *request = matter->request;
	const char *coding = fields_get(&request->head, "content-encoding");
	const bool is_gzip = text_equal(coding, "gzip") || text_equal(coding, "x-gzip");
	AUTO_FREE char *pushes =
		credential_pushes(decision->credential, &matter->intent->repository);
	const enum push_reading reading =
		matter->intent->git == GIT_BEFORE_PUSH ? PUSH_READ
		: coding[0] && !is_gzip
			? PUSH_MALFORMED
			: wire_push(buffer_view(request->came), evbuffer_get_length(request->came),
				    request->has_come == WHOLE, is_gzip, &decision->push);

	if (reading == PUSH_SIGNED)
		refuse_malformed(decision, "a signed push is not supported; use --no-signed");
	else if (reading == PUSH_MALFORMED)
		refuse_malformed(decision, "the push's refs cannot be read, or take over 512K");
	else if (reading == PUSH_READ && !pushes)
		refuse_push(matter, NULL, decision);
	else if (reading == PUSH_READ)
		judge_commands(matter, decision);
	return reading != PUSH_SHORT;
}

/* False while the body is not all there. */
static bool read_graphql(const struct matter *matter, struct decision *decision, bool *mutates)
{
	const struct service *service = decision->credential->service;
	const struct intent *intent = matter->intent;
	const struct half *request = matter->request;
	const size_t length = evbuffer_get_length(request->came);

	if (!service || !service->mutations ||
	    !(http_path_touches(&intent->path, "/graphql*/**") ||
	      http_path_touches(&intent->path, "/api/graphql*/**")))
		return true;
	if (!intent->writes) {
		*mutates = intent->query && strstr(intent->query, "mutation");
		return true;
	}
	if (request->has_come != WHOLE && length <= HELD_MAX)
		return false;
	decision->is_graphql = true;
	*mutates =
		intent->query || length > HELD_MAX ||
		fields_count(&request->head, "content-encoding") ||
		!wire_graphql_is_harmless(buffer_view(request->came), length, service->mutations);
	return true;
}

static void refuse_http(const struct matter *matter, const struct http_act *act, enum ruling ruling,
			struct decision *decision)
{
	const char *name = decision->credential->name, *path = matter->intent->path_text;

	if (ruling == RULING_UNLISTED)
		decision_refuse(decision, USE_UNLISTED, 403,
				xformat("no http line of the credential %s allows %s %.200s", name,
					act->method, path));
	else
		decision_refuse(
			decision, USE_GUARDED, 403,
			xformat("%s %.200s could move a ref, which the credential %s may "
				"only do by git push%s",
				act->method, path, name,
				decision->credential->http.count
					? ""
					: " (its first http line needs `http = * /**` beside it)"));
	suggest(decision, "http", act->method, path, ruling == RULING_GUARDED ? " ask" : "");
}

static bool judge_http(const struct matter *matter, struct decision *decision)
{
	const struct intent *intent = matter->intent;
	struct http_act act = { .host = matter->destination->host,
				.is_lfs = intent->git == GIT_LFS,
				.path = &intent->path,
				.repository = decision->is_git ? &intent->repository : NULL };

	if (!read_graphql(matter, decision, &act.mutates))
		return false;
	for (size_t i = 0; i < intent->methods.count && !decision->explanation; i++) {
		act.method = intent->methods.item[i];

		const enum ruling ruling = credential_judge_http(decision->credential, &act);
		if (ruling > RULING_ASKS)
			refuse_http(matter, &act, ruling, decision);
		else if (ruling == RULING_ASKS)
			xappend(&decision->question, "%shttp:%s %s %s%s",
				decision->question ? " or " : "", decision->credential->name,
				act.method, matter->destination->host, intent->path_text);
	}
	return true;
}

/* An approver must see all that would be approved. */
static void settle_question(struct decision *decision)
{
	AUTO_FREE char *raw = decision->question;

	decision->question = NULL;
	if (!raw || decision->explanation)
		return;
	decision->question = text_escape(raw, strlen(raw));
	decision->outcome = USE_WAITING;
	if (strlen(decision->question) >= REQUEST_TEXT_MAX)
		refuse_malformed(decision,
				 "it is too long to show for approval; push fewer refs at a time");
}

static bool judge(const struct matter *matter, struct decision *decision)
{
	const struct intent *intent = matter->intent;

	decision->is_git = intent->git && !credential_is_api(decision->credential, &intent->path);
	if (intent->strays_into_git || (intent->git == GIT_PUSH && !decision->is_git))
		decision_refuse(decision, USE_GUARDED, 403,
				xstrdup("it could move a ref, but is no push as git sends one"));
	else if (decision->is_git && intent->git >= GIT_BEFORE_PUSH ? !judge_push(matter, decision)
								    : !judge_http(matter, decision))
		return false;
	settle_question(decision);
	return true;
}

static bool names_destination(const struct destination *destination, const char *authority)
{
	const size_t length = strlen(destination->host);
	AUTO_FREE char *port = xformat(":%u", destination->port);

	if (strncasecmp(authority, destination->host, length) != 0)
		return false;
	authority += length + (authority[length] == '.');
	return !authority[0] || text_equal(authority, port);
}

static bool names_agree(const struct destination *destination, const struct exchange *exchange)
{
	const struct fields *head = &exchange->request.head;

	return (!exchange->authority || names_destination(destination, exchange->authority)) &&
	       ((exchange->authority && !fields_count(head, "host")) ||
		names_destination(destination, fields_get(head, "host")));
}

/* The first credential that allows it is taken, or else the first that asks, or else the first. */
static bool choose(const struct matter *matter, struct decision *best)
{
	const struct destination *destination = matter->destination;
	AUTO_FREE char *host = xformat("%s:%u", destination->host, destination->port);

	for (size_t i = 0; i < destination->count && best->outcome != USE_SENT; i++) {
		struct decision each = { .credential = &destination->credentials[i] };
		const struct strings *hosts = &each.credential->hosts;

		if (!text_among(host, (const char *const *)hosts->item, hosts->count))
			continue;

		const bool is_known = judge(matter, &each);
		if (is_known && (!best->credential ||
				 (each.outcome <= USE_WAITING && each.outcome < best->outcome))) {
			decision_free(best);
			*best = each;
			continue;
		}
		decision_free(&each);
		if (!is_known) {
			decision_free(best);
			return false;
		}
	}
	return true;
}

bool decide(const struct destination *destination, const struct exchange *exchange,
	    struct decision *decision)
{
	AUTO_INTENT struct intent intent = { 0 };
	struct error err;

	if (exchange->fault || intent_read(exchange, &intent, &err) < 0) {
		refuse_malformed(decision, exchange->fault ? exchange->fault : err.text);
	} else if (!names_agree(destination, exchange)) {
		decision_refuse(decision, USE_MALFORMED, 421,
				xformat("on a connection to %s, the Host header must name it too",
					destination->host));
	} else {
		decision_refuse(decision, USE_UNLISTED, 403,
				xstrdup("the jail no longer has a credential for this host"));
		return choose(&(struct matter){ destination, &exchange->request, &intent },
			      decision);
	}
	return true;
}
