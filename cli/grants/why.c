#include <sys/param.h>

#include "cli/common/answers.h"
#include "cli/host/caller.h"
#include "cli/host/questions.h"
#include "cli/host/rights.h"
#include "cli/host/session.h"
#include "cli/log/events.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/path_parse.h"
#include "lib/base/report.h"
#include "lib/base/text.h"
#include "lib/policy/why.h"
#include "lib/store/account_policy.h"
#include "lib/sys/installed.h"

struct recall {
	const char *account;
	json_t *denials; /* by what they are about, oldest first */
};

static void keep_text(json_t *denial, const json_t *event, const json_t *earlier, const char *field)
{
	json_t *text = json_object_get(json_object_get(event, field) ? event : earlier, field);

	if (json_is_string(text))
		json_object_set(denial, field, text);
}

static bool recall_denial(json_t *event, void *context)
{
	struct recall *recall = context;
	const bool limit = text_equal(json_get_text(event, "event"), "limit");

	if (!text_equal(json_get_text(event, "account"), recall->account) ||
	    !caller_sees_event(event) ||
	    (!limit && !text_equal(json_get_text(event, "event"), "denial")))
		return true;

	const char *kind = limit ? "limit" : json_get_text(event, "kind");
	const char *what = json_get_text(event, limit ? "limit" : "what");
	const char *reason = limit ? "reached" : json_get_text(event, "reason");
	AUTO_FREE char *key = xformat("%s %s %s", kind, reason, what);
	const json_t *earlier = json_object_get(recall->denials, key);
	const uint64_t count = (limit ? 1 : json_get_quantity(event, "count")) +
			       (earlier ? json_get_quantity(earlier, "count") : 0);

	json_t *denial = json_pack("{ss ss ss so so}", "kind", kind, "what", what, "reason", reason,
				   "count", json_quantity(count), "seconds_ago",
				   json_quantity((uint64_t)MAX(time(NULL) - event_time(event), 0)));

	/* Only the proxy knows why it has refused. The count of its repeats does not say it again.
	 */
	keep_text(denial, event, earlier, "explanation");
	keep_text(denial, event, earlier, "setting");
	json_object_del(recall->denials, key);
	json_object_set_new(recall->denials, key, denial);
	if (json_object_size(recall->denials) > DENIALS_MAX)
		json_object_del(recall->denials,
				json_object_iter_key(json_object_iter(recall->denials)));
	return true;
}

/* From the log, so that those of jails which have ended are there too. */
static int list_denials(const struct arguments *arguments, const struct access *access,
			struct error *err)
{
	AUTO_JSON json_t *found = json_object();
	AUTO_JSON json_t *denials = json_array();
	struct recall recall = { arguments->option[OPT_AS], found };
	const char *key;
	json_t *denial;

	if (events_read(&(struct reading){ recall_denial, &recall, .last_bytes = RECENT_BYTES },
			err) < 0)
		return -1;
	json_object_foreach(found, key, denial) {
		if (!json_object_get(denial, "explanation"))
			json_object_update_new(denial,
					       why_denied(access, json_get_text(denial, "kind"),
							  json_get_text(denial, "what"),
							  json_get_text(denial, "reason")));
		json_object_del(denial, "allowed");
		json_array_append(denials, denial);
	}
	return why_print_denials(arguments, denials);
}

/* The outermost of the shares and ceilings from which the jail comes to this path, or NULL. */
static const char *way_in(const struct access *access, const char *path)
{
	size_t count;
	AUTO_FREE const struct value **shares = policy_shares(access->policy, &count);

	for (size_t i = 0; i < count; i++)
		if (path_within(path, shares[i]->text))
			return shares[i]->text;
	for (size_t i = 0; i < access->ceilings.count; i++)
		if (grant_is_path(&access->ceilings.item[i].grant) &&
		    path_within(path, access->ceilings.item[i].grant.subject))
			return access->ceilings.item[i].grant.subject;
	return NULL;
}

static void ask_host(json_t *answer, const struct account *account, const struct access *access,
		     const char *path, bool writing)
{
	const char *top = way_in(access, path);

	if (top && json_is_true(json_object_get(answer, "allowed")) &&
	    !rights_suffice(account, top, path, writing))
		json_object_update_new(
			answer,
			json_pack("{sb so}", "allowed", false, "explanation",
				  json_sprintf("%s, but its owner and mode on the host, or a "
					       "directory's, keep %s out",
					       json_get_text(answer, "explanation"),
					       account->name)));
}

static int ask(const struct arguments *arguments, const struct account *account,
	       const struct access *access, struct error *err)
{
	/* Whether a path is a directory is not for an owner to learn through root. */
	AUTO_FREE char *question = caller_owner() && arguments->count == 2 &&
						   text_equal(arguments->operands[0], "write")
					   ? xformat("write:%s", arguments->operands[1])
					   : why_question(arguments);
	AUTO_JSON json_t *own = question ? why_answer(access, question, err) : NULL;
	struct session trial = { 0 };

	if (!own)
		return question ? usage_error(arguments->command, err->text) : EXIT_USAGE;

	const bool writing = text_after(question, "write:");
	AUTO_FREE char *path = writing || text_after(question, "read:")
				       ? path_normalise(arguments->operands[1], err)
				       : NULL;
	const struct question asking = { VERB_WHY, .word = question };
	AUTO_JSON json_t *live = question_put_all(account->name, NULL, &asking, err);

	/* Only a real jail knows where the host's links and repositories are. */
	if (path && !json_array_size(live) && way_in(access, path) &&
	    session_admit(&trial, account->name, err) == 0) {
		json_decref(own);
		json_decref(live);
		live = question_put_all(account->name, NULL, &asking, err);
		own = json_array_size(live) ? json_incref(json_array_get(live, 0))
					    : why_answer(access, question, err);
		json_object_del(own, "jail");
		json_object_del(own, "account");
	}
	session_finish(&trial);

	json_t *newest = json_array_get(live, json_array_size(live) - 1);
	if (newest &&
	    !json_equal(json_object_get(newest, "allowed"), json_object_get(own, "allowed")))
		report("this is so in the live jail %s; a new one may differ",
		       json_get_text(newest, "jail"));
	json_object_del(newest, "started");
	if (path)
		ask_host(newest ? newest : own, account, access, path, writing);
	return why_print_answer(arguments, newest ? newest : own);
}

static int why(const struct arguments *arguments, struct error *err)
{
	AUTO_ACCOUNT struct account account = { 0 };
	AUTO_CONFIG struct config config = { 0 };
	AUTO_POLICY struct policy policy = { 0 };
	AUTO_ACCESS struct access access = { 0 };

	if (!arguments->option[OPT_AS])
		return usage_error(arguments->command, "outside a jail, --as is needed");
	if (account_load_policy(arguments->option[OPT_AS], &account, &config, &policy, err) < 0 ||
	    access_open(&access, &policy, account.name, installed_read, err) < 0)
		return -1;
	return arguments->count ? ask(arguments, &account, &access, err)
				: list_denials(arguments, &access, err);
}

const struct command_spec why_command = {
	.name = "why",
	.synopsis = "--as NAME " WHY_SYNOPSIS,
	.summary = "Explain what an agent was denied, or whether it may do something",
	.help = "Lists the agent's recent denials, each with the setting that would allow it. "
		"Given a\n"
		"question, it answers for the newest live jail, or else for the next login, and "
		"exits 0\n"
		"for allowed and 1 for denied.\n",
	.options = TAKES(OPT_AS) | TAKES(OPT_JSON),
	.most = 2,
	.needs_root = true,
	.run = why,
};
