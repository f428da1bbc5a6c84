/* requests, approve, deny and revoke. */
#include "cli/common/command.h"
#include "cli/host/wardens.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/sys/json_output.h"

#define REASON_WIDTH 56

/* In short, marked lines, so that no reason can wrap and pass for a line of ours. */
static void print_reason(const char *reason)
{
	for (const char *start = "    the agent says: "; *reason; start = "                  | ") {
		size_t length = 0;

		for (int count = 0; reason[length] && count < REASON_WIDTH; count++) {
			const size_t size =
				text_printable(reason + length, strlen(reason + length));

			count += size > 1; /* it may be a wide one */
			length += size ? size : 1;
		}
		printf("%s%.*s\n", start, (int)length, reason);
		reason += length;
	}
}

static void print_entry(const json_t *entry, const char *what, const char *state)
{
	const uint64_t seconds = json_get_quantity(entry, "seconds");
	AUTO_FREE char *time = seconds == UNLIMITED ? xstrdup("once") : format_duration(seconds);

	printf("%s  %-8s %-16s %-7s %s\n", json_get_text(entry, "id"), state,
	       json_get_text(entry, "account"), time, what);
	print_reason(json_get_text(entry, "reason"));
}

static void print_all(const json_t *waiting, const json_t *grants)
{
	const json_t *entry;
	size_t index;

	printf("%-12s  %-8s %-16s %-7s %s\n", "ID", "STATE", "ACCOUNT", "FOR", "WHAT");
	json_array_foreach(grants, index, entry) {
		AUTO_FREE char *word = text_escape_word(json_get_text(entry, "grant"));

		print_entry(entry, word, "granted");
	}
	json_array_foreach(waiting, index, entry)
		print_entry(entry, json_get_text(entry, "request"), "waiting");
}

static int list(const struct arguments *arguments, struct error *err)
{
	AUTO_JSON json_t *answers = wardens_ask(NULL, NULL, VERB_GRANTS, NULL, err);
	AUTO_JSON json_t *waiting = json_array();
	AUTO_JSON json_t *grants = json_array();
	json_t *answer, *grant;
	size_t index, each;

	if (!answers)
		return -1;
	json_array_foreach(answers, index, answer) {
		json_array_extend(waiting, json_object_get(answer, "waiting"));
		json_array_foreach(json_object_get(answer, "grants"), each, grant) {
			json_object_set(grant, "account", json_object_get(answer, "account"));
			json_object_set(grant, "jail", json_object_get(answer, "jail"));
			json_array_append(grants, grant);
		}
	}
	if (arguments->option[OPT_JSON])
		json_print(json_pack("{sO sO}", "waiting", waiting, "grants", grants));
	else
		print_all(waiting, grants);
	return EXIT_YES;
}

static int decide(const struct arguments *arguments, struct error *err)
{
	const char *name = arguments->command->name, *id = arguments->operands[0];
	const enum verb verb = text_equal(name, "approve") ? VERB_APPROVE
			       : text_equal(name, "deny")  ? VERB_DENY
							   : VERB_REVOKE;

	if (strlen(id) != ID_LENGTH || id[strspn(id, "0123456789abcdef")])
		return usage_error(arguments->command,
				   "that is not an id; \"agentjail requests\" lists them");

	AUTO_JSON json_t *answers = wardens_ask(NULL, id, verb, id, err);
	const json_t *answer = json_array_get(answers, 0);
	if (!answer)
		return answers && !err->text[0] ? fail(err, "the jail of %s has ended", id) : -1;
	printf("%s %s of %s%s\n",
	       verb == VERB_APPROVE ? "Approved"
	       : verb == VERB_DENY  ? "Denied"
				    : "Revoked",
	       id, json_get_text(answer, "account"),
	       json_is_true(json_object_get(answer, "jail_ended"))
		       ? ", and ended its jail, which held on"
		       : "");
	return EXIT_YES;
}

const struct command_spec requests_command = {
	.name = "requests",
	.synopsis = "[--json]",
	.summary = "List the requests that wait, and the live grants",
	.help = "Lists what agents wait for, and what they have been granted. A reason is the "
		"agent's\n"
		"own claim: judge by what is asked for.\n",
	.options = TAKES(OPT_JSON),
	.needs_root = true,
	.run = list,
};

#define ON_ID                                                                                      \
	.synopsis = "ID", .least = 1, .most = 1, .needs_root = true, .logged = true, .run = decide

const struct command_spec approve_command = {
	.name = "approve",
	.summary = "Approve a request",
	.help = "Grants what \"agentjail requests\" shows under that id, once.\n",
	ON_ID,
};

const struct command_spec deny_command = {
	.name = "deny",
	.summary = "Deny a request",
	.help = "Refuses a request that waits.\n",
	ON_ID,
};

const struct command_spec revoke_command = {
	.name = "revoke",
	.summary = "End a grant now",
	.help = "Ends a grant. Its connections are reset, and processes that still use its path "
		"are\n"
		"killed. If the kernel does not confirm that it is unused, the jail ends.\n",
	ON_ID,
};
