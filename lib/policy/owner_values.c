#include "lib/policy/owner_values.h"

#include <ctype.h>

#include "lib/base/alloc.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/policy/grant_parse.h"

int owner_check_name(const char *name, struct error *err)
{
	bool valid = (isalnum((unsigned char)name[0]) || name[0] == '_') &&
		     strlen(name) < ACCOUNT_NAME_MAX - 1;

	for (const char *c = name; valid && *c; c++)
		valid = isalnum((unsigned char)*c) || strchr("_.@-+\\ ", *c);
	if (!valid)
		return fail(err,
			    "\"%.60s\" is not a name; write one person, or one group as in %%devs",
			    name);
	return text_equal(name, AGENT_GROUP) ? fail(err, "an agent is never an owner") : 0;
}

static int parse_name(const char *text, const char *name, struct value *value, struct error *err)
{
	value->number = strcasecmp(text, "none") != 0;
	value->text = xstrdup(value->number ? text : "none");
	return owner_check_name(name, err);
}

int parse_owner(const char *text, struct value *value, struct error *err)
{
	if (text[0] != '%' && strpbrk(text, " ,"))
		return fail(err, "an agent has one owner; for several people, name their group, as "
				 "in %%devs");
	return parse_name(text, text + (text[0] == '%'), value, err);
}

int parse_owners_group(const char *text, struct value *value, struct error *err)
{
	text += text[0] == '%';
	return parse_name(text, text, value, err);
}

int parse_may_give(const char *text, struct value *value, struct error *err)
{
	AUTO_GRANT struct grant grant = { 0 };

	if (strcasecmp(text, "auto") == 0 || strcasecmp(text, "ask") == 0)
		return fail(err, "%s belongs with may_request; write only the grant", text);
	if (grant_parse(text, &grant, err) < 0)
		return -1;
	value->text = xstrdup(grant.text);
	return 0;
}
