/* One entry of `allow`, `deny` or `allow_private`, and the one normal form of a name. Pure. */
#pragma once

#include <stddef.h>

#include "lib/base/address.h"

#define NET_NAME_MAX 254 /* with its NUL */
#define HOST_LOOPBACK_NAME "host.internal"

/* The last two open nothing. */
enum net_effect {
	EFFECT_ALLOW,
	EFFECT_DENY,
	EFFECT_OPEN_PRIVATE,
	EFFECT_CREDENTIAL,
	EFFECT_DIRECT
};
enum net_match { MATCH_NAME, MATCH_BELOW, MATCH_ANY, MATCH_ADDRESS };

struct port_range {
	uint16_t first, last;
};

#define ALL_PORTS ((struct port_range){ 1, UINT16_MAX })

struct net_rule {
	enum net_effect effect;
	enum net_match match;
	struct port_range ports;
	struct prefix prefix;
	char name[NET_NAME_MAX];
};

/*
 * Copies a host's name in lower case and without a last dot. False unless it is labels of letters,
 * digits, - and _, of which the last is nothing that a resolver could take for a number.
 */
bool net_name_normalise(const char *bytes, size_t length, char name[NET_NAME_MAX]);

/* Text that parses to the same rule. Allocated. */
char *net_rule_format(const struct net_rule *rule);

/* Whether the rule is about this normal name, or this address, on whichever port. */
bool net_rule_names(const struct net_rule *rule, const char *name);
bool net_rule_holds(const struct net_rule *rule, const struct address *address);

/* Whether it is about one host and one port. */
bool net_rule_is_target(const struct net_rule *rule);

/* Whether `wide` allows all that `narrow` would. */
bool net_rule_covers(const struct net_rule *wide, const struct net_rule *narrow);

/* Whether some host and port falls under both. */
bool net_rules_meet(const struct net_rule *a, const struct net_rule *b);

/* Whether an address rule lies wholly within a private range, and so opens that part. */
bool net_rule_is_private(const struct net_rule *rule);

static inline bool ports_hold(struct port_range ports, uint16_t port)
{
	return ports.first <= port && port <= ports.last;
}

struct net_rules {
	struct net_rule *item;
	size_t count;
};

void net_rules_add(struct net_rules *rules, const struct net_rule *rule);
void net_rules_free(struct net_rules *rules);

#define AUTO_NET_RULES __attribute__((cleanup(net_rules_free)))
