/* Network rules and targets as people write them. */
#pragma once

#include "lib/base/error.h"
#include "lib/policy/net_rule.h"

/*
 * NAME, *.NAME, * or ADDRESS[/BITS], then :PORT, :FIRST-LAST or :*. Only `allow` needs the ports.
 */
int net_rule_parse(const char *text, enum net_effect effect, struct net_rule *rule,
		   struct error *err);

/* The same for one host and one port. */
int net_target_parse(const char *text, struct net_rule *target, struct error *err);
