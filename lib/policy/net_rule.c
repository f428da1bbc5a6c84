#include "lib/policy/net_rule.h"

#include <stdlib.h>

#include "lib/base/alloc.h"
#include "lib/base/text.h"

#define LABEL_LENGTH_MAX 63
#define DIGITS "0123456789"

static bool looks_numeric(const char *label)
{
	const char *hex = text_after(label, "0x");

	return hex ? !hex[strspn(hex, DIGITS "abcdef")] : !label[strspn(label, DIGITS)];
}

bool net_name_normalise(const char *bytes, size_t length, char name[NET_NAME_MAX])
{
	size_t label = 0;

	if (length && bytes[length - 1] == '.')
		length--;
	if (length >= NET_NAME_MAX)
		return false;
	for (size_t i = 0; i < length; i++) {
		const char c =
			(char)(bytes[i] >= 'A' && bytes[i] <= 'Z' ? bytes[i] + 32 : bytes[i]);

		if (c == '.' && i > label)
			label = i + 1;
		else if (!c || !strchr("abcdefghijklmnopqrstuvwxyz-_" DIGITS, c) ||
			 i - label >= LABEL_LENGTH_MAX)
			return false;
		name[i] = c;
	}
	name[length] = '\0';
	return !looks_numeric(name + label);
}

char *net_rule_format(const struct net_rule *rule)
{
	const bool ported = rule->effect != EFFECT_OPEN_PRIVATE;
	const struct port_range ports = rule->ports;
	char *text = rule->match == MATCH_ADDRESS ? prefix_format(&rule->prefix, ported)
		     : rule->match == MATCH_ANY
			     ? xstrdup("*")
			     : xformat("%s%s", rule->match == MATCH_BELOW ? "*." : "", rule->name);

	if (ported && ports.first == 1 && ports.last == UINT16_MAX)
		xappend(&text, ":*");
	else if (ported)
		xappend(&text, ports.first == ports.last ? ":%u" : ":%u-%u", ports.first,
			ports.last);
	return text;
}

bool net_rule_names(const struct net_rule *rule, const char *name)
{
	const size_t length = strlen(name), own = strlen(rule->name);

	if (rule->match == MATCH_NAME)
		return text_equal(rule->name, name);
	/* No wildcard opens the host's loopback. */
	if (rule->effect == EFFECT_ALLOW && text_equal(name, HOST_LOOPBACK_NAME))
		return false;
	return rule->match == MATCH_ANY ||
	       (rule->match == MATCH_BELOW && length > own && name[length - own - 1] == '.' &&
		text_equal(name + length - own, rule->name));
}

bool net_rule_holds(const struct net_rule *rule, const struct address *address)
{
	const struct address plain = address_unwrap(address);

	return rule->match == MATCH_ANY ||
	       (rule->match == MATCH_ADDRESS &&
		(prefix_holds(&rule->prefix, address) ||
		 (rule->effect == EFFECT_DENY && prefix_holds(&rule->prefix, &plain))));
}

bool net_rule_is_private(const struct net_rule *rule)
{
	const struct address_range *range = address_range(&rule->prefix.address);

	return rule->match == MATCH_ADDRESS && range->class == ADDRESS_PRIVATE &&
	       rule->prefix.bits >= range->prefix.bits;
}

bool net_rule_is_target(const struct net_rule *rule)
{
	return rule->ports.first == rule->ports.last &&
	       (rule->match == MATCH_NAME || rule->prefix.bits == 128);
}

static bool covers_hosts(const struct net_rule *wide, const struct net_rule *narrow)
{
	switch (narrow->match) {
	case MATCH_NAME:
		return net_rule_names(wide, narrow->name);
	case MATCH_BELOW:
		return wide->match == MATCH_ANY ||
		       (wide->match == MATCH_BELOW && (text_equal(wide->name, narrow->name) ||
						       net_rule_names(wide, narrow->name)));
	case MATCH_ADDRESS:
		return net_rule_holds(wide, &narrow->prefix.address) &&
		       wide->prefix.bits <= narrow->prefix.bits;
	default:
		return wide->match == MATCH_ANY;
	}
}

bool net_rule_covers(const struct net_rule *wide, const struct net_rule *narrow)
{
	return wide->effect == EFFECT_ALLOW && ports_hold(wide->ports, narrow->ports.first) &&
	       ports_hold(wide->ports, narrow->ports.last) && covers_hosts(wide, narrow) &&
	       (net_rule_is_private(wide) || !net_rule_is_private(narrow));
}

bool net_rules_meet(const struct net_rule *a, const struct net_rule *b)
{
	return a->ports.first <= b->ports.last && b->ports.first <= a->ports.last &&
	       (covers_hosts(a, b) || covers_hosts(b, a));
}

void net_rules_add(struct net_rules *rules, const struct net_rule *rule)
{
	rules->item = xgrow(rules->item, rules->count, sizeof(*rule));
	rules->item[rules->count++] = *rule;
}

void net_rules_free(struct net_rules *rules)
{
	free(rules->item);
	*rules = (struct net_rules){ 0 };
}
