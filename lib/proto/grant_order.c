#include "lib/proto/grant_order.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/policy/access.h"
#include "lib/policy/grant_parse.h"
#include "lib/policy/guarded.h"

void grant_to_order(const struct grant *grant, struct grant_order *order)
{
	const bool named =
		grant_is_path(grant) || (grant->kind == GRANT_NET && grant->subject[0] == '@');

	memset(order, 0, sizeof(*order));
	order->number = grant->number;
	order->kind = grant->kind;
	order->limit = grant->limit;
	if (named)
		text_copy(order->subject, sizeof(order->subject), grant->subject);
	else if (grant->rules.count)
		order->rule = grant->rules.item[0];
}

/* What parse_path() gives. */
static bool is_normal_path(const char *path)
{
	AUTO_FREE char *closed = xformat("%s/", path);

	return path[0] == '/' && text_is_printable(path) && !strpbrk(path, "*?$\\\"") &&
	       !strstr(closed, "//") && !strstr(closed, "/./") && !strstr(closed, "/../");
}

static bool is_normal_name(const char *name, size_t size)
{
	char normal[NET_NAME_MAX];

	return memchr(name, '\0', size) && net_name_normalise(name, strlen(name), normal) &&
	       text_equal(name, normal);
}

/* Takes only the fields that the rule's kind of match has. */
static char *spell_rule(const struct net_rule *given, struct net_rules *rules)
{
	struct net_rule rule = { EFFECT_ALLOW, given->match, given->ports, .name = "" };
	const unsigned least = address_is_v4(&given->prefix.address) ? V4_BITS : 0;

	if ((rule.match == MATCH_NAME || rule.match == MATCH_BELOW) &&
	    is_normal_name(given->name, sizeof(given->name)))
		text_copy(rule.name, sizeof(rule.name), given->name);
	else if (rule.match == MATCH_ADDRESS && given->prefix.bits >= least &&
		 given->prefix.bits <= 128)
		rule.prefix = prefix_start(&given->prefix);
	else if (rule.match != MATCH_ANY)
		return NULL;
	if (!rule.ports.first || rule.ports.first > rule.ports.last)
		return NULL;
	net_rules_add(rules, &rule);
	return net_rule_format(&rule);
}

/* NULL if the order is not one that grant_to_order() could have made. */
static char *spell_subject(const struct grant_order *order, struct grant *grant)
{
	const char *subject = order->subject;

	if (!memchr(subject, '\0', sizeof(order->subject)))
		return NULL;
	if (grant_is_path(grant))
		return is_normal_path(subject) ? xstrdup(subject) : NULL;
	if (grant->kind == GRANT_NET && subject[0] == '@')
		return is_normal_name(subject + 1, sizeof(order->subject) - 1) ? xstrdup(subject)
									       : NULL;
	if (grant->kind == GRANT_NET)
		return spell_rule(&order->rule, &grant->rules);
	grant->number = order->number;
	if (grant->kind == GRANT_SYSCALL)
		return order->number < SYSCALL_MAX ? syscall_name((int)order->number) : NULL;
	return order->number == UNLIMITED ? NULL : grant_format_amount(grant->limit, order->number);
}

int grant_from_order(const struct grant_order *order, shipped_reader *shipped, struct grant *grant,
		     struct error *err)
{
	*grant = (struct grant){ order->kind, .limit = order->limit };

	const char *name = grant_kind_name(grant->kind, grant->limit);
	AUTO_FREE char *subject = name ? spell_subject(order, grant) : NULL;
	if (!subject)
		return fail(err, "that is no grant on this host");
	grant->text = xformat("%s:%s", name, subject);
	grant->subject = grant->text + strlen(name) + 1;
	if (grant_is_path(grant) && share_check_name(subject, grant->kind == GRANT_WRITE, err) < 0)
		return -1;
	return grant_expand(grant, shipped, err);
}
