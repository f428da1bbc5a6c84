#include "lib/policy/net_rule_parse.h"

#include "lib/base/address_parse.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"

#define DIGITS "0123456789"

static bool scan_port(const char **text, uint16_t *port)
{
	const size_t digits = strspn(*text, DIGITS);
	const unsigned long number = digits && digits <= 5 ? strtoul(*text, NULL, 10) : 0;

	*text += digits;
	*port = (uint16_t)number;
	return number >= 1 && number <= UINT16_MAX;
}

static int parse_ports(const char *text, struct port_range *ports, struct error *err)
{
	const char *rest = text;

	*ports = ALL_PORTS;
	if (text_equal(text, "*"))
		return 0;

	bool good = scan_port(&rest, &ports->first);
	ports->last = ports->first;
	if (good && *rest == '-') {
		rest++;
		good = scan_port(&rest, &ports->last) && ports->first <= ports->last;
	}
	if (!good || *rest)
		return fail(err,
			    "\"%.60s\" is not a port; write 1 to 65535, a range such as "
			    "8000-8099, or *",
			    text);
	return 0;
}

static int parse_address(const char *host, struct net_rule *rule, struct error *err)
{
	AUTO_FREE char *bare = xstrdup(host + (host[0] == '['));
	char *close = strchr(bare, ']');

	/* Both [ADDRESS]/BITS and [ADDRESS/BITS]. */
	if (host[0] == '[' && (!close || (close[1] && close[1] != '/')))
		return fail(err, "\"%.60s\" is not an address; write one like [fd12::1]", host);
	if (host[0] == '[')
		memmove(close, close + 1, strlen(close));
	rule->match = MATCH_ADDRESS;
	return prefix_parse(bare, &rule->prefix, err);
}

static int parse_host(const char *host, struct net_rule *rule, struct error *err)
{
	const char *below = text_after(host, "*.");
	const char *name = below ? below : host;

	if (strpbrk(host, "[:") || (host[0] && !host[strspn(host, DIGITS "./")]))
		return parse_address(host, rule, err);
	rule->match = text_equal(host, "*") ? MATCH_ANY : below ? MATCH_BELOW : MATCH_NAME;
	if (rule->match == MATCH_ANY || net_name_normalise(name, strlen(name), rule->name))
		return 0;
	if (host[0] == '.' || strchr(name, '*'))
		return fail(err, "\"%.60s\" is not a name; a wildcard is written *.example.org",
			    host);
	return fail(err,
		    "\"%.60s\" is not a name; write one like example.org, without a path, and "
		    "one that is not ASCII in its xn-- form",
		    host);
}

/* A rule that could never take effect is a mistake, and the admin should hear of it. */
static int check_sense(const char *text, const struct net_rule *rule, struct error *err)
{
	const struct address_range *range = address_range(&rule->prefix.address);
	const bool within = rule->match == MATCH_ADDRESS && rule->prefix.bits >= range->prefix.bits;
	const bool named = rule->match == MATCH_NAME;

	if ((within && range->class == ADDRESS_LOOPBACK) ||
	    (named && text_equal(rule->name, "localhost")))
		return fail(err,
			    "%.60s is the jail's own loopback; for the host's, write allow "
			    "= " HOST_LOOPBACK_NAME ":PORT",
			    text);
	if (within && range->class == ADDRESS_METADATA)
		return fail(err, "%.60s is a cloud's metadata service, which no setting opens",
			    text);
	if (within && range->class == ADDRESS_UNUSABLE && rule->prefix.bits > 3)
		return fail(err, "%.60s is multicast or reserved, which no setting opens", text);
	if (named && text_equal(rule->name, HOST_LOOPBACK_NAME) &&
	    rule->ports.first != rule->ports.last)
		return fail(err, "%.60s is too much of the host; name each port", text);
	if (rule->effect == EFFECT_OPEN_PRIVATE && !net_rule_is_private(rule))
		return fail(err, "%.60s is not within a private range; write one like 10.1.0.0/16",
			    text);
	return 0;
}

/* The colon before the ports, or NULL. A bare IPv6 address has none, unless its bits come first. */
static const char *find_ports(const char *text)
{
	const char *last = strrchr(text, ':'), *end = strpbrk(text, "]/");

	if (last && end)
		return last > end ? last : NULL;
	return last == strchr(text, ':') ? last : NULL;
}

static int parse(const char *text, bool needs_ports, struct net_rule *rule, struct error *err)
{
	const char *colon = find_ports(text);
	AUTO_FREE char *host = colon ? xstrndup(text, (size_t)(colon - text)) : xstrdup(text);

	rule->ports = ALL_PORTS;
	if (strstr(text, "://"))
		return fail(err, "\"%.60s\" is a URL; write NAME:PORT, such as example.org:443",
			    text);
	if (parse_host(host, rule, err) < 0)
		return -1;
	if (colon)
		return parse_ports(colon + 1, &rule->ports, err);
	if (!needs_ports)
		return 0;
	return fail(err, "\"%.60s\" has no port; write one like %s", text,
		    strchr(text, ':') ? "[fd12::1]:443" : "example.org:443");
}

int net_rule_parse(const char *text, enum net_effect effect, struct net_rule *rule,
		   struct error *err)
{
	*rule = (struct net_rule){ .effect = effect };
	if (parse(text, effect == EFFECT_ALLOW, rule, err) < 0)
		return -1;
	if (effect == EFFECT_OPEN_PRIVATE && (rule->match != MATCH_ADDRESS || find_ports(text)))
		return fail(err,
			    "\"%.60s\" is not a range; write one like 10.1.0.0/16, and put "
			    "names and ports in allow",
			    text);
	/* Its author most likely meant the last group as a port, and would deny nothing. */
	if (effect == EFFECT_DENY && !find_ports(text) && strchr(text, ':') && !strpbrk(text, "[/"))
		return fail(err, "\"%.60s\" needs brackets, like [fd12::1] or [fd12::1]:443", text);
	return effect == EFFECT_DENY ? 0 : check_sense(text, rule, err);
}

int net_target_parse(const char *text, struct net_rule *target, struct error *err)
{
	*target = (struct net_rule){ .effect = EFFECT_ALLOW };
	if (parse(text, true, target, err) < 0)
		return -1;
	if (!net_rule_is_target(target))
		return fail(err, "\"%.60s\" is more than one host and port; name one", text);
	return 0;
}
