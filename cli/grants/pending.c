#include "cli/grants/pending.h"

#include <fcntl.h>
#include <stdio.h>
#include <time.h>

#include "cli/common/colour.h"
#include "cli/host/caller.h"
#include "cli/host/questions.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/json.h"
#include "lib/base/layout.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/store/config_files.h"
#include "lib/store/given.h"
#include "lib/sys/dir.h"

#define REASON_WIDTH 56

static json_t *describe_given(const struct config *config, const char *account, const json_t *entry)
{
	const uint64_t until = json_get_quantity(entry, "until");
	struct error lapsed;

	return json_pack(
		"{ss so so so so so so}", "id", json_get_text(entry, "id"), "account",
		json_text(account), "grant", json_text(json_get_text(entry, "grant")), "seconds",
		json_quantity(until == UNLIMITED ? until
						 : until - MIN(until, (uint64_t)time(NULL))),
		"by", json_text(json_get_text(entry, "by")), "reason",
		json_text(json_get_text(entry, "reason")), "lapsed",
		given_check(config, account, entry, &lapsed) < 0 ? json_text(lapsed.text)
								 : json_null());
}

static int add_given(const char *account, json_t *given, struct error *err)
{
	AUTO_CONFIG struct config config = { 0 };
	AUTO_STRINGS struct strings names = { 0 };
	struct error broken;

	if (dir_list(AT_FDCWD, GIVEN_DIR, &names) < 0)
		return errno == ENOENT ? 0 : fail_errno(err, "read %s", GIVEN_DIR);
	if (config_load(&config, &broken) < 0)
		config_free(&config);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.item[i];
		const json_t *entry;
		size_t index;

		if (name[0] == '.' || (account && !text_equal(name, account)) || !caller_sees(name))
			continue;

		AUTO_JSON json_t *entries = given_read(name, err);
		if (!entries)
			return -1;
		json_array_foreach(entries, index, entry)
			if (json_get_quantity(entry, "until") > (uint64_t)time(NULL))
				json_array_append_new(given, describe_given(&config, name, entry));
	}
	return 0;
}

json_t *pending_gather(const char *account, struct error *err)
{
	AUTO_JSON json_t *answers =
		question_put_all(account, NULL, &(struct question){ .verb = VERB_GRANTS }, err);
	AUTO_JSON json_t *all = json_pack("{s[] s[] s[]}", "waiting", "grants", "given");
	json_t *answer, *grant;
	size_t index, each;

	if (!answers || add_given(account, json_object_get(all, "given"), err) < 0)
		return NULL;
	json_array_foreach(answers, index, answer) {
		json_array_extend(json_object_get(all, "waiting"),
				  json_object_get(answer, "waiting"));
		json_array_foreach(json_object_get(answer, "grants"), each, grant) {
			json_object_set(grant, "account", json_object_get(answer, "account"));
			json_object_set(grant, "jail", json_object_get(answer, "jail"));
			json_array_append(json_object_get(all, "grants"), grant);
		}
	}
	return json_incref(all);
}

/* In short, marked lines, so that no reason can wrap and pass for a line of ours. */
static void print_reason(const char *start, const char *reason)
{
	for (; *reason; start = "                  | ") {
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

void pending_print_heading(void)
{
	print_tinted(TINT_HEADING, "%-12s  %-8s %-16s %-7s %s", "ID", "STATE", "ACCOUNT", "FOR",
		     "WHAT");
	putchar('\n');
}

void pending_print(const json_t *entry, const char *state)
{
	const bool given = json_object_get(entry, "by"), waits = json_object_get(entry, "request");
	const char *lapsed = json_get_text(entry, "lapsed");
	const uint64_t seconds = json_get_quantity(entry, "seconds");
	AUTO_FREE char *time = seconds != UNLIMITED ? format_duration(seconds)
						    : xstrdup(given ? "always" : "once");
	AUTO_FREE char *what = waits ? xstrdup(json_get_text(entry, "request"))
				     : text_escape_word(json_get_text(entry, "grant"));

	printf("%s  ", json_get_text(entry, "id"));
	print_tinted(waits || lapsed[0] ? TINT_NOTABLE : TINT_GOOD, "%-8s",
		     lapsed[0] ? "lapsed" : state);
	printf(" %-16s %-7s %s%s%s\n", json_get_text(entry, "account"), time, what,
	       given ? ", by " : "", json_get_text(entry, "by"));
	print_reason(given ? "        the reason: " : "    the agent says: ",
		     json_get_text(entry, "reason"));
	print_reason("     it has lapsed: ", lapsed);
}
