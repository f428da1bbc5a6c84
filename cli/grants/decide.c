/* approve, deny and revoke. */
#include <stdio.h>

#include "cli/common/command.h"
#include "cli/grants/pending.h"
#include "cli/host/caller.h"
#include "cli/host/questions.h"
#include "cli/host/reloading.h"
#include "cli/log/events.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/json.h"
#include "lib/base/quantity.h"
#include "lib/base/quantity_parse.h"
#include "lib/base/text.h"
#include "lib/base/unescape.h"
#include "lib/policy/grant_parse.h"
#include "lib/store/given.h"
#include "lib/store/owner.h"
#include "lib/store/stopped.h"

#define REASON_MAX 200

/* Adds those whose id starts so, by their ids. */
static void collect(const json_t *entries, const char *start, json_t *found)
{
	json_t *entry;
	size_t index;

	json_array_foreach(entries, index, entry)
		if (text_after(json_get_text(entry, "id"), start))
			json_object_set(found, json_get_text(entry, "id"), entry);
}

struct search {
	const char *start;
	json_t *found;
};

static bool collect_past(json_t *event, void *context)
{
	const struct search *search = context;
	const char *id = json_get_text(event, "id");

	if (text_after(id, search->start) && caller_sees_event(event) &&
	    !json_object_get(search->found, id))
		json_object_set_new(search->found, id, json_null());
	return true;
}

/* A short id must also fit no request that has ended, or an agent could swap one for another. */
static json_t *find(const char *start, enum verb verb, struct error *err)
{
	AUTO_JSON json_t *all = pending_gather(NULL, err);
	AUTO_JSON json_t *found = json_object();

	if (!all)
		return NULL;
	collect(json_object_get(all, verb == VERB_REVOKE ? "grants" : "waiting"), start, found);
	if (verb == VERB_REVOKE)
		collect(json_object_get(all, "given"), start, found);
	if (!json_object_size(found)) {
		fail(err,
		     verb == VERB_REVOKE ? "there is no live grant %s" : "no request %s is waiting",
		     start);
		return NULL;
	}
	if (verb == VERB_APPROVE && strlen(start) < ID_LENGTH &&
	    events_read(&(struct reading){ collect_past, &(struct search){ start, found },
					   "\"event\":\"request\"",
					   .since = time(NULL) - (time_t)2 * WAIT_SECONDS_MAX },
			err) < 0)
		return NULL;
	if (json_object_size(found) == 1)
		return json_incref(json_object_iter_value(json_object_iter(found)));
	fail(err, "%zu ids of late start with %s; give more digits", json_object_size(found),
	     start);
	return NULL;
}

/* What the agent can read, she can too. */
static int check_reach(const json_t *request, struct error *err)
{
	const char *text = json_get_text(request, "request");
	AUTO_FREE char *plain = xstrdup(text);
	AUTO_GRANT struct grant grant = { 0 };

	if (!caller_owner() || (!text_after(text, "read:") && !text_after(text, "write:")))
		return 0;
	if (strchr(text, '*'))
		return fail(err, "a part of that path is masked, so only an admin can approve it");
	text_unescape(plain);
	return grant_parse(plain, &grant, err) < 0 ? -1
						   : owner_check_reach(caller_owner(), &grant, err);
}

static int check_not_stopped(const json_t *request, struct error *err)
{
	const char *account = json_get_text(request, "account");
	AUTO_REGISTRY struct registry jails = REGISTRY_INIT;

	if (!caller_owner())
		return 0;
	return registry_list(account, &jails, err) < 0
		       ? -1
		       : stopped_check_for_owner(account, &jails, err);
}

static int take_back(const json_t *given, struct error *err)
{
	const char *account = json_get_text(given, "account"), *id = json_get_text(given, "id");
	AUTO_CLOSE int lock = given_lock(err);
	AUTO_JSON json_t *entries = lock < 0 ? NULL : given_read(account, err);

	for (size_t i = json_array_size(entries); i--;)
		if (text_equal(json_get_text(json_array_get(entries, i), "id"), id))
			given_end(account, entries, i, "revoked");
	if (!entries || given_write(account, entries, err) < 0)
		return -1;
	close_fd(&lock);
	printf("Revoked %s of %s\n", id, account);
	return jails_reload(account, false, err) < 0 ? -1 : EXIT_YES;
}

static int read_options(const struct arguments *arguments, struct question *question,
			struct error *err)
{
	const char *id = arguments->operands[0], *reason = arguments->option[OPT_REASON];
	uint64_t seconds = 0;

	if (!id[0] || strlen(id) > ID_LENGTH || id[strspn(id, "0123456789abcdef")])
		return fail(err, "that is not an id; \"agentjail requests\" lists them");
	if (reason && (strlen(reason) > REASON_MAX || !text_is_printable(reason)))
		return fail(err, "write the reason as one line of at most %d bytes", REASON_MAX);
	if (arguments->option[OPT_FOR] &&
	    (parse_duration(arguments->option[OPT_FOR], &seconds, err) < 0 ||
	     (!seconds && fail(err, "--for takes a time such as 30m"))))
		return -1;
	question->reason = reason;
	question->seconds = (uint32_t)MIN(seconds, UINT32_MAX);
	return 0;
}

/* The monitor cuts the time to max_grant_time. Allocated. */
static char *time_granted(const json_t *request)
{
	struct error ignored;
	AUTO_JSON json_t *all = pending_gather(json_get_text(request, "account"), &ignored);
	AUTO_JSON json_t *found = json_object();

	collect(json_object_get(all, "grants"), json_get_text(request, "id"), found);

	const uint64_t seconds =
		json_get_quantity(json_object_get(found, json_get_text(request, "id")), "seconds");
	AUTO_FREE char *time = format_duration(seconds);
	return seconds == UNLIMITED ? xstrdup("") : xformat(", for %s", time);
}

static int decide(const struct arguments *arguments, struct error *err)
{
	const char *name = arguments->command->name;
	struct question question = { .verb = text_equal(name, "approve") ? VERB_APPROVE
					     : text_equal(name, "deny")	 ? VERB_DENY
									 : VERB_REVOKE };

	if (read_options(arguments, &question, err) < 0)
		return usage_error(arguments->command, err->text);

	AUTO_JSON json_t *entry = find(arguments->operands[0], question.verb, err);
	if (!entry || (question.verb == VERB_APPROVE &&
		       (check_not_stopped(entry, err) < 0 || check_reach(entry, err) < 0)))
		return -1;
	if (json_object_get(entry, "by"))
		return take_back(entry, err);
	question.word = json_get_text(entry, "id");

	AUTO_JSON json_t *answers =
		question_put_all(json_get_text(entry, "account"), question.word, &question, err);
	const json_t *answer = json_array_get(answers, 0);
	if (!answer)
		return answers && !err->text[0]
			       ? fail(err, "the jail of %s has ended", question.word)
			       : -1;

	AUTO_FREE char *time = question.seconds ? time_granted(entry) : xstrdup("");
	printf("%s %s of %s%s%s\n",
	       question.verb == VERB_APPROVE ? "Approved"
	       : question.verb == VERB_DENY  ? "Denied"
					     : "Revoked",
	       question.word, json_get_text(answer, "account"), time,
	       json_is_true(json_object_get(answer, "jail_ended"))
		       ? ", and ended its jail, which held on"
		       : "");
	return EXIT_YES;
}

#define ON_ID .least = 1, .most = 1, .needs_root = true, .logged = true, .run = decide

const struct command_spec approve_command = {
	.name = "approve",
	.synopsis = "ID [--for TIME]",
	.summary = "Approve a request",
	.help = "Grants what \"agentjail requests\" shows under that id, once. The first digits of "
		"an id\n"
		"will do, if no other request of late has them.\n\n"
		"  --for  Instead of the time that was asked for, up to max_grant_time.\n",
	.options = TAKES(OPT_FOR),
	ON_ID,
};

const struct command_spec deny_command = {
	.name = "deny",
	.synopsis = "ID [--reason TEXT]",
	.summary = "Deny a request",
	.help = "Refuses a request that waits.\n\n"
		"  --reason  The agent is told this.\n",
	.options = TAKES(OPT_REASON),
	ON_ID,
};

const struct command_spec revoke_command = {
	.name = "revoke",
	.synopsis = "ID",
	.summary = "End a grant now",
	.help = "Ends a grant. Its connections are reset, and processes that still use its path "
		"are\n"
		"killed. If the kernel does not confirm that it is unused, the jail ends.\n",
	ON_ID,
};
