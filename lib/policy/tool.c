#include "lib/policy/tool.h"

#include <fnmatch.h>

#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/text.h"

/* No wildcard stands for an option, a way up or across directories, or a control character. */
static bool is_permitted(const struct setting *patterns, const char *argument)
{
	for (size_t i = 0; text_is_printable(argument) && i < patterns->count; i++)
		if ((argument[0] != '-' || patterns->values[i]->text[0] == '-') &&
		    (!strstr(argument, "..") || strstr(patterns->values[i]->text, "..")) &&
		    fnmatch(patterns->values[i]->text, argument, FNM_PATHNAME | FNM_PERIOD) == 0)
			return true;
	return false;
}

static char *joined(const struct setting *setting)
{
	char *all = NULL;

	for (size_t i = 0; i < setting->count; i++)
		xappend(&all, "%s%s", i ? " " : "", setting->values[i]->text);
	return all ? all : xstrdup("none");
}

int tool_resolve(const struct config *config, const struct policy *caller,
		 const struct strings *words, struct policy *policy, struct error *err)
{
	const struct setting *tools = &caller->settings[KEY_TOOLS];
	AUTO_FREE char *names = joined(tools);
	size_t at = 0;

	while (words->count && at < tools->count &&
	       !text_equal(tools->values[at]->text, words->item[0]))
		at++;
	if (!words->count || at == tools->count) {
		fail(err, "\"%.60s\" is not a tool of this account, which has: %s",
		     words->count ? words->item[0] : "", names);
		return TOOL_UNLISTED;
	}
	if (policy_resolve_tool(config, caller, words->item[0], policy, err) < 0)
		return -1;

	AUTO_FREE char *patterns = joined(&policy->settings[KEY_ARGS]);
	for (size_t i = 1; i < words->count; i++) {
		if (i > TOOL_ARGUMENTS_MAX ||
		    !is_permitted(&policy->settings[KEY_ARGS], words->item[i])) {
			fail(err, "%s does not take \"%.60s\"; it takes up to %d arguments, of: %s",
			     words->item[0], words->item[i], TOOL_ARGUMENTS_MAX, patterns);
			return TOOL_WRONG_ARGUMENTS;
		}
	}
	return TOOL_PERMITTED;
}
