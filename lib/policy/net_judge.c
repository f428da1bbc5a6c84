#include "lib/policy/net_judge.h"

#include <sys/param.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the variable */
#define EACH_RULE(rule, rules)                                                                     \
	for (const struct net_rule *rule = (rules)->item;                                          \
	     (rule) && (rule) < (rules)->item + (rules)->count; (rule)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Sets *next to the first port above this one at which the verdict may be another, or 65536. */
static enum net_verdict judge_port(const struct net_rules *rules, const char *name, unsigned port,
				   unsigned *next)
{
	bool allowed = false, denied = false;

	*next = UINT16_MAX + 1;
	EACH_RULE(rule, rules) {
		if (rule->ports.last < port || !net_rule_names(rule, name))
			continue;

		const bool holds = rule->ports.first <= port;
		*next = MIN(*next, holds ? rule->ports.last + 1U : rule->ports.first);
		allowed = allowed || (holds && rule->effect == EFFECT_ALLOW);
		denied = denied || (holds && rule->effect == EFFECT_DENY);
	}
	return denied ? NET_DENIED : allowed ? NET_ALLOWED : NET_UNLISTED;
}

enum net_verdict net_judge_name(const struct net_rules *rules, const char *name, uint16_t port)
{
	enum net_verdict verdict = NET_UNLISTED;
	unsigned next = 1;

	if (port != SOME_PORT)
		return judge_port(rules, name, port, &next);
	while (next <= UINT16_MAX && verdict != NET_ALLOWED) {
		const enum net_verdict here = judge_port(rules, name, next, &next);

		verdict = here == NET_UNLISTED ? verdict : here;
	}
	return verdict;
}

size_t net_name_ports(const struct net_rules *rules, const char *name, struct port_range *ranges,
		      size_t most)
{
	size_t count = 0;

	for (unsigned port = 1, next; port <= UINT16_MAX; port = next) {
		if (judge_port(rules, name, port, &next) != NET_ALLOWED)
			continue;
		if (count == 0 || (count < most && ranges[count - 1].last + 1U != port))
			ranges[count++].first = (uint16_t)port;
		ranges[count - 1].last = (uint16_t)(next - 1);
	}
	return count;
}

enum net_verdict net_judge_resolved(const struct net_rules *rules, const struct address *address,
				    uint16_t port, bool own)
{
	const enum address_class class = address_range(address)->class;
	bool open = class == ADDRESS_PUBLIC;

	if (class == ADDRESS_METADATA)
		return NET_METADATA;
	if (class == ADDRESS_UNUSABLE)
		return NET_UNUSABLE;
	if (class == ADDRESS_LOOPBACK || own)
		return NET_OWN;
	EACH_RULE(rule, rules) {
		if ((port && !ports_hold(rule->ports, port)) || !net_rule_holds(rule, address))
			continue;
		if (rule->effect == EFFECT_DIRECT)
			continue;
		if (rule->effect != EFFECT_DENY)
			open = open || net_rule_is_private(rule);
		else if (port || (rule->ports.first == 1 && rule->ports.last == UINT16_MAX))
			return NET_DENIED;
	}
	return open ? NET_ALLOWED : NET_PRIVATE;
}

enum net_verdict net_judge_literal(const struct net_rules *rules, const struct address *address,
				   uint16_t port, bool own)
{
	const enum net_verdict verdict = net_judge_resolved(rules, address, port, own);

	if (verdict != NET_ALLOWED && verdict != NET_PRIVATE)
		return verdict;
	EACH_RULE(rule, rules)
		if (rule->effect == EFFECT_ALLOW && ports_hold(rule->ports, port) &&
		    net_rule_holds(rule, address))
			return verdict;
	return NET_UNLISTED;
}

enum net_verdict net_judge_target(const struct net_rules *rules, const struct net_rule *target)
{
	return target->match == MATCH_NAME
		       ? net_judge_name(rules, target->name, target->ports.first)
		       : net_judge_literal(rules, &target->prefix.address, target->ports.first,
					   false);
}

/* The ports on which TLS begins at once: HTTPS and its alternates, mail, LDAP, DNS and queues. */
static bool is_tls_port(uint16_t port)
{
	static const uint16_t ports[] = { 443,	465,  636,  853,  993,	995,  2053,
					  2083, 2087, 2096, 5671, 8443, 8883, 9443 };

	for (size_t i = 0; i < COUNT(ports); i++)
		if (ports[i] == port)
			return true;
	return false;
}

enum net_verdict net_judge_server_name(const struct net_rules *rules, const char *name,
				       uint16_t port, const char *server_name)
{
	/* Whoever allows an address, or a port of this host, allows all that is served there. */
	const bool by_name = name[0] && !text_equal(name, HOST_LOOPBACK_NAME);

	if (!server_name[0])
		return by_name && is_tls_port(port) ? NET_NO_SERVER_NAME : NET_ALLOWED;

	const enum net_verdict verdict = net_judge_name(rules, server_name, port);
	if (verdict == NET_UNLISTED)
		return by_name ? NET_WRONG_SERVER_NAME : NET_ALLOWED;
	return verdict;
}

bool net_has_credential(const struct net_rules *rules, const char *name, uint16_t port)
{
	EACH_RULE(rule, rules)
		if (rule->effect == EFFECT_CREDENTIAL && ports_hold(rule->ports, port) &&
		    net_rule_names(rule, name))
			return true;
	return false;
}

static bool has_direct_rule(const struct net_rules *rules, const char *name,
			    const struct address *address, uint16_t port)
{
	EACH_RULE(rule, rules)
		if (rule->effect == EFFECT_DIRECT && ports_hold(rule->ports, port) &&
		    (address ? net_rule_holds(rule, address) : net_rule_names(rule, name)))
			return true;
	return false;
}

bool net_is_direct(const struct net_rules *rules, const char *name, const struct address *addresses,
		   size_t count, uint16_t port)
{
	size_t listed = 0;

	while (listed < count && has_direct_rule(rules, NULL, &addresses[listed], port))
		listed++;
	return (count && listed == count) || (name[0] && has_direct_rule(rules, name, NULL, port));
}

const char *net_verdict_name(enum net_verdict verdict)
{
	static const char *const names[NET_VERDICTS] = {
		[NET_ALLOWED] = "allowed",
		[NET_UNLISTED] = "not_allowed",
		[NET_DENIED] = "denied",
		[NET_PRIVATE] = "private_address",
		[NET_OWN] = "own_address",
		[NET_METADATA] = "metadata_address",
		[NET_UNUSABLE] = "reserved_address",
		[NET_NOT_TCP] = "not_tcp",
		[NET_BAD_NAME] = "bad_name",
		[NET_WRONG_SERVER_NAME] = "server_name",
		[NET_NO_SERVER_NAME] = "no_server_name",
		[NET_BAD_HELLO] = "bad_hello",
		[NET_MAX_CONNECTIONS] = "max_connections",
		[NET_MAX_NAMES] = "max_names",
		[NET_CREDENTIAL_NAME] = "credential_name",
	};

	return names[verdict];
}
