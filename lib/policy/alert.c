#include "lib/policy/alert.h"

#include <inttypes.h>
#include <strings.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/quantity_parse.h"
#include "lib/base/string_list.h"
#include "lib/base/text.h"

static const char *const kinds[] = { "denial",	  "limit",	"request",   "grant",
				     "command",	  "connection", "exec",	     "sensitive",
				     "privilege", "blocked",	"suppressed" };
static const char *const actions[] = { "log", "freeze", "kill" };

/* A plural is as good. */
static int choose(const char *word, const char *const *choices, size_t count, struct error *err)
{
	AUTO_FREE char *all = NULL;

	for (size_t i = 0; i < count; i++) {
		const size_t length = strlen(choices[i]);

		if (strncasecmp(word, choices[i], length) == 0 &&
		    (!word[length] || strcasecmp(word + length, "s") == 0))
			return (int)i;
		xappend(&all, " %s", choices[i]);
	}
	return fail(err, "\"%.60s\" is not known here; choose from:%s", word, all);
}

int alert_parse(const char *text, struct alert *alert, struct error *err)
{
	static const char *const links[] = { "in", "per", "within" };
	AUTO_STRINGS struct strings words = { 0 };
	AUTO_FREE char *time = NULL;

	text_split(text, " \t/,", &words);

	const size_t start =
		words.count > 2 && text_among(words.item[2], links, COUNT(links)) ? 3 : 2;
	if (words.count < start + 2)
		return fail(err, "write KIND COUNT in TIME ACTION, one a line, as in: denial 20 in "
				 "1m freeze");
	for (size_t i = start; i + 1 < words.count; i++)
		xappend(&time, "%s", words.item[i]);

	const int kind = choose(words.item[0], kinds, COUNT(kinds), err);
	const int action =
		kind < 0 ? -1 : choose(words.item[words.count - 1], actions, COUNT(actions), err);
	if (action < 0 || parse_count(words.item[1], &alert->count, err) < 0 ||
	    parse_duration(time, &alert->seconds, err) < 0)
		return -1;
	if (alert->count < 1 || alert->count > ALERT_COUNT_MAX || alert->seconds < 1)
		return fail(err, "the count is from 1 to %d, and the time at least 1s",
			    ALERT_COUNT_MAX);
	alert->kind = kinds[kind];
	alert->action = (enum alert_action)action;
	return 0;
}

int parse_alert(const char *text, struct value *value, struct error *err)
{
	struct alert alert;

	if (alert_parse(text, &alert, err) < 0)
		return -1;

	AUTO_FREE char *time = format_duration(alert.seconds);
	value->text = xformat("%s %" PRIu64 " in %s %s", alert.kind, alert.count, time,
			      actions[alert.action]);
	return 0;
}
