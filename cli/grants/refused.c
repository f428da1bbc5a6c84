#include "cli/grants/refused.h"

#include <stdio.h>

#include "cli/common/colour.h"
#include "cli/host/caller.h"
#include "cli/log/events.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/json.h"
#include "lib/base/quantity.h"
#include "lib/base/quote.h"
#include "lib/base/text.h"

#define RECENT_SECONDS 3600
#define REFUSED_MAX 32

static bool note(json_t *event, void *found)
{
	const char *what = json_get_text(event, "what"), *account = json_get_text(event, "account");
	const char *reason = json_get_text(event, "reason");

	if (!text_equal(json_get_text(event, "event"), "denial") ||
	    !text_equal(json_get_text(event, "kind"), "request") || !caller_sees_event(event))
		return true;

	AUTO_FREE char *key = xformat("%s %s", account, what);
	const json_int_t count =
		json_integer_value(json_object_get(json_object_get(found, key), "count")) +
		json_integer_value(json_object_get(event, "count"));
	const char *quote = strpbrk(what, " ,") ? "\"" : "";
	json_object_del(found, key);
	json_object_set_new(
		found, key,
		json_pack("{ss ss ss ss sI so}", "account", account, "request", what, "reason",
			  reason, "time", json_get_text(event, "time"), "count", count, "setting",
			  text_equal(reason, "not_requestable")
				  ? json_sprintf("may_request = %s%s%s ask", quote, what, quote)
				  : json_null()));
	if (json_object_size(found) > REFUSED_MAX)
		json_object_del(found, json_object_iter_key(json_object_iter(found)));
	return true;
}

json_t *refused_gather(struct error *err)
{
	AUTO_JSON json_t *found = json_object();
	const char *key;
	json_t *entry;

	if (events_read(&(struct reading){ note, found, "\"kind\":\"request\"", RECENT_BYTES,
					   .since = time(NULL) - RECENT_SECONDS },
			err) < 0)
		return NULL;

	json_t *all = json_array();
	json_object_foreach(found, key, entry)
		json_array_append(all, entry);
	return all;
}

void refused_print(const json_t *entry)
{
	const char *account = json_get_text(entry, "account"),
		   *reason = json_get_text(entry, "reason");
	AUTO_FREE char *what = text_escape_word(json_get_text(entry, "request"));
	AUTO_FREE char *word = text_shell_word(json_get_text(entry, "request"));

	printf("%-12s  ", "-");
	print_tinted(TINT_BAD, "%-8s", "refused");
	printf(" %-16s %-7s %s\n", account, "-", what);
	if (json_get_text(entry, "setting")[0])
		printf("    to let it ask, an admin can set: %s\n    to give it now: agentjail "
		       "grant %s %s --for 1h\n",
		       json_get_text(entry, "setting"), account, word);
	else
		printf("    %s rules it out; \"agentjail why --as %s\" says more\n", reason,
		       account);
}
