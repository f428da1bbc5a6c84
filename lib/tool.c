#include "lib/tool.h"

#include <fnmatch.h>

#include "lib/cleanup.h"
#include "lib/layout.h"
#include "lib/text.h"

int parse_argument(const char *text, struct value *value, struct error *err)
{
	if (strpbrk(text, "|(){}^$") && !strpbrk(text, "[\\"))
		return fail(err,
			    "\"%.60s\" is not a shell pattern; use *, ? and [0-9], and list "
			    "each choice by itself",
			    text);
	value->text = xstrdup(text);
	return 0;
}

int parse_tool_name(const char *text, struct value *value, struct error *err)
{
	value->text = text_lower(text);
	if (strlen(text) >= ACCOUNT_NAME_MAX || text[0] == '-' ||
	    text_equal(value->text, "agentjail") ||
	    value->text[strspn(value->text, "abcdefghijklmnopqrstuvwxyz0123456789._-")])
		return fail(err, "\"%.60s\" cannot be a tool's name; use letters, digits and . _ -",
			    text);
	return 0;
}

static bool names_program(const struct section *sections, size_t count)
{
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < sections[i].count; j++)
			if (sections[i].values[j].key == &keys[KEY_EXEC])
				return true;
	return false;
}

static int check_tool(const struct config *config, const struct section *section, struct error *err)
{
	struct value checked = { 0 };
	size_t count;
	const struct section *sections = config_find(config, SECTION_TOOL, section->name, &count);
	int result = parse_tool_name(section->name, &checked, err);

	free(checked.text);
	if (result == 0 && !names_program(sections, count))
		result = fail(err, "[tool %.60s] has no exec; name its program", section->name);
	return result < 0 ? fail_at(err, &section->origin) : 0;
}

static int check_named_tools(const struct config *config, const struct section *section,
			     struct error *err)
{
	for (size_t i = 0, count; i < section->count; i++) {
		const struct value *value = &section->values[i];

		if (value->key == &keys[KEY_TOOLS] && value->text &&
		    !config_find(config, SECTION_TOOL, value->text, &count)) {
			fail(err, "there is no [tool %.60s]; add one, or name another",
			     value->text);
			return fail_at(err, &value->origin);
		}
	}
	return 0;
}

int config_check_tools(struct config *config, struct error *err)
{
	for (size_t i = 0; i < config->count; i++) {
		struct section *section = &config->sections[i];
		const int result = section->origin.kind == SECTION_TOOL
					   ? check_tool(config, section, err)
					   : check_named_tools(config, section, err);

		if (result < 0 && section_blame(section, err) < 0)
			return -1;
	}
	return 0;
}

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
