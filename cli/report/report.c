#include <fcntl.h>
#include <stdio.h>

#include "cli/accounts/keys.h"
#include "cli/common/command.h"
#include "cli/host/agents.h"
#include "cli/host/caller.h"
#include "cli/log/events.h"
#include "cli/report/digest.h"
#include "cli/report/files.h"
#include "cli/report/screen.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json.h"
#include "lib/base/report.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "lib/sys/json_output.h"

#define USUAL_SINCE "24h"

struct reader {
	struct digest digest;
	const char *account;
	time_t until;
};

static bool take(json_t *event, void *context)
{
	struct reader *reader = context;

	if (text_equal(json_get_text(event, "account"), reader->account) &&
	    caller_sees_event(event) &&
	    (reader->until == INT64_MAX || event_time(event) <= reader->until))
		digest_add(&reader->digest, event);
	return true;
}

static void add_comments(const char *name, const json_t *logins)
{
	AUTO_FREE char *path = agent_keys_file(name);
	AUTO_FREE char *text = json_array_size(logins) ? file_read(AT_FDCWD, path) : NULL;
	AUTO_STRINGS struct strings lines = { 0 };
	json_t *login;
	size_t index;

	text_split(text ? text : "", "\r\n", &lines);
	for (size_t i = 0; i < lines.count; i++) {
		AUTO_PUBLIC_KEY struct public_key key = { 0 };
		struct error ignored;

		if (!key_line_counts(lines.item[i]) ||
		    key_read_line(lines.item[i], &key, &ignored) < 0 || !key.comment[0])
			continue;
		json_array_foreach(logins, index, login)
			if (text_equal(json_get_text(login, "key"), key.fingerprint))
				json_object_set_new(login, "comment", json_text(key.comment));
	}
}

/* What `add` has put in the workspace is not the agent's doing. */
static double added_at(const struct account_record *record)
{
	AUTO_JSON json_t *event = json_pack("{ss}", "time", record->added);
	const char *fraction = strchr(record->added, '.');

	return (double)event_time(event) + (fraction ? strtod(fraction, NULL) + 0.001 : 0);
}

static int make_report(const struct arguments *arguments, struct error *err)
{
	const char *name = arguments->operands[0], *from = arguments->option[OPT_SINCE];
	AUTO_JSON json_t *account = json_text(name);
	struct reader reader = { .account = json_string_value(account), .until = INT64_MAX };
	struct account_record record;
	struct error damage, problem;
	time_t since = 0;

	if (event_parse_moment(from ? from : USUAL_SINCE, &since, err) < 0 ||
	    event_parse_moment(arguments->option[OPT_UNTIL], &reader.until, err) < 0)
		return usage_error(arguments->command, err->text);

	const int found =
		account_check_name(name, err) < 0 ? -1 : account_record_read(name, &record, err);
	if (found <= 0)
		return found < 0
			       ? -1
			       : fail(err, "there is no agent %s; \"agentjail agents\" lists them",
				      name);

	AUTO_FREE char *quoted = json_dumps(account, JSON_ENCODE_ANY);
	digest_start(&reader.digest);

	const int read =
		events_read(&(struct reading){ take, &reader, quoted, .since = since }, &damage);
	AUTO_JSON json_t *all =
		json_pack("{sO so so}", "account", account, "since", event_format_time(since),
			  "until", event_format_time(MIN(reader.until, time(NULL))));
	json_object_update_new(all, digest_finish(&reader.digest));
	add_comments(name, json_object_get(all, "logins"));

	const int searched = files_report(name, MAX((double)since, added_at(&record)),
					  (double)reader.until + 1, all, &problem);
	if (arguments->option[OPT_JSON])
		json_print(json_incref(all));
	else
		screen_print(all);
	(void)fflush(stdout);
	if (read < 0)
		report("%s", damage.text);
	return searched < 0 ? fail(err, "its files were not searched: %s", problem.text)
	       : read < 0   ? EXIT_NO
			    : EXIT_YES;
}

const struct command_spec report_command = {
	.name = "report",
	.synopsis = "NAME [--since TIME] [--until TIME] [--json]",
	.summary = "Sum up what an agent did",
	.help = "Shows on one screen what the agent did, with the alarming things first. --json "
		"has every\n"
		"item, and \"agentjail log\" every event.\n\n"
		"  --since, --until  A span back from now, such as 2h, or UTC, as in "
		"2026-03-02T09:15.\n"
		"                    Without them, it is the last 24 hours.\n",
	.options = TAKES(OPT_JSON) | TAKES(OPT_SINCE) | TAKES(OPT_UNTIL),
	.least = 1,
	.most = 1,
	.needs_root = true,
	.run = make_report,
};
