
#include <stdio.h>

#include "cli/common/command.h"
#include "cli/host/caller.h"
#include "cli/log/events.h"
#include "cli/log/lines.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/guess.h"
#include "lib/base/quantity_parse.h"
#include "lib/base/text.h"
#include "lib/store/account.h"

#define FOLLOW_FROM_BYTES 4096

static const char *const events[] = {
	"login",	   "logout",   "refusal",	"command",    "exit",
	"limit",	   "jail_end", "connection",	"denial",     "denials_dropped",
	"broker_end",	   "request",  "request_end",	"grant",      "grant_end",
	"reload",	   "tool",     "notify_failed", "exec",	      "sensitive",
	"privilege",	   "blocked",  "watch_lost",	"alert",      "snapshot",
	"snapshot_failed", "admin",    "suppressed",	"credential", "credential_failed",
	"proxy_end",	   "transfer",
};

struct choice {
	const char *account, *jail;
	struct strings kinds;
	time_t since, until;
	bool json;
	bool account_seen, jail_seen;
};

static int parse_kinds(const char *text, struct strings *kinds, struct error *err)
{
	text_split(text ? text : "", ", ", kinds);
	for (size_t i = 0; i < kinds->count; i++) {
		struct guess guess = { .word = kinds->item[i] };

		for (size_t j = 0; j < COUNT(events); j++)
			guess_offer(&guess, events[j]);
		if (!text_among(guess.word, events, COUNT(events)))
			return fail(err, "\"%.60s\" is not a kind of event%s", guess.word,
				    guess.hint);
	}
	return 0;
}

static bool show(json_t *event, void *context)
{
	struct choice *choice = context;
	const time_t when = event_time(event);

	if (!caller_sees_event(event))
		return true;
	choice->jail_seen |= choice->jail && text_equal(choice->jail, json_get_text(event, "jail"));

	if ((choice->account && !text_equal(choice->account, json_get_text(event, "account"))) ||
	    (choice->jail && !text_equal(choice->jail, json_get_text(event, "jail"))))
		return true;

	const bool chosen =
		when >= choice->since && when <= choice->until &&
		(!choice->kinds.count ||
		 text_among(json_get_text(event, "event"), (const char *const *)choice->kinds.item,
			    choice->kinds.count));
	AUTO_FREE char *line = choice->json && chosen ? json_line(event) : NULL;
	if (line)
		(void)fputs(line, stdout);
	else if (!choice->json)
		lines_add(event, chosen);
	return !ferror(stdout);
}

/* A word that each chosen line holds, or NULL. JSON may spell an account's name otherwise. */
static const char *needle_of(const struct choice *choice)
{
	if (choice->jail)
		return choice->jail;
	if (choice->kinds.count != 1)
		return NULL;
	/* Each needs the other for its line. */
	return text_equal(choice->kinds.item[0], "command") ||
			       text_equal(choice->kinds.item[0], "exit")
		       ? "\"channel\""
		       : choice->kinds.item[0];
}

static bool find_account(json_t *event, void *context)
{
	struct choice *choice = context;

	choice->account_seen = text_equal(choice->account, json_get_text(event, "account"));
	return !choice->account_seen;
}

/* An agent that is gone is still known by its events. */
static int check_account(const char *name, struct choice *choice, struct error *err)
{
	AUTO_STRINGS struct strings agents = { 0 };
	struct guess guess = { .word = name };

	if (account_list_agents(&agents, err) < 0)
		return -1;
	if (text_among(name, (const char *const *)agents.item, agents.count))
		return 0;
	if (events_read(&(struct reading){ find_account, .context = choice }, err) < 0 &&
	    !choice->account_seen)
		return -1;
	for (size_t i = 0; i < agents.count; i++)
		guess_offer(&guess, agents.item[i]);
	return choice->account_seen
		       ? 0
		       : fail(err, "there is no agent %.60s, and the log has none of that name%s",
			      name, guess.hint);
}

static int log_events(const struct arguments *arguments, struct error *err)
{
	const char *const *option = arguments->option;
	struct choice choice = { .jail = option[OPT_JAIL],
				 .until = INT64_MAX,
				 .json = option[OPT_JSON] };
	AUTO_FREE char *account = arguments->count ? text_escape(arguments->operands[0],
								 strlen(arguments->operands[0]))
						   : NULL;
	const bool follow = option[OPT_FOLLOW];
	const long last_bytes = follow && !option[OPT_SINCE] ? FOLLOW_FROM_BYTES : 0;
	int status = EXIT_USAGE;

	choice.account = account;
	if (parse_kinds(option[OPT_KIND], &choice.kinds, err) < 0 ||
	    event_parse_moment(option[OPT_SINCE], &choice.since, err) < 0 ||
	    event_parse_moment(option[OPT_UNTIL], &choice.until, err) < 0)
		usage_error(arguments->command, err->text);
	else if (account && check_account(arguments->operands[0], &choice, err) < 0)
		status = -1;
	else
		status = events_read(
			&(struct reading){ show, &choice, needle_of(&choice), last_bytes, follow,
					   choice.jail ? 0 : choice.since, lines_flush },
			err);
	if (status == 0 && choice.jail && !choice.jail_seen)
		status = fail(err, "the log has no jail %.60s", choice.jail);
	strings_free(&choice.kinds);
	return status;
}

static void list_events(void)
{
	printf("\nThe kinds of event:");
	for (size_t i = 0; i < COUNT(events); i++)
		printf("%s%s", i % 6 ? " " : "\n  ", events[i]);
	putchar('\n');
}

const struct command_spec log_command = {
	.name = "log",
	.synopsis =
		"[NAME] [--jail ID] [--kind KIND,...] [--since TIME] [--until TIME] [-f] [--json]",
	.summary = "Show what agents did",
	.help = "Prints the audit log and its rotated files, oldest first; with --json, as JSON "
		"Lines.\n\n"
		"  --kind            Events such as login, command, exec, denial, connection or "
		"alert.\n"
		"  --since, --until  A span back from now, such as 2h, or UTC, as in "
		"2026-03-02T09:15.\n"
		"  -f, --follow      Start near the end, or at --since, and go on as events "
		"come.\n",
	.more_help = list_events,
	.options = TAKES(OPT_JSON) | TAKES(OPT_JAIL) | TAKES(OPT_KIND) | TAKES(OPT_SINCE) |
		   TAKES(OPT_UNTIL) | TAKES(OPT_FOLLOW),
	.most = 1,
	.needs_root = true,
	.run = log_events,
};
