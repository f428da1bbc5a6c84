/* The network's keys: from their text, and the shipped presets, to rules. */
#pragma once

#include "lib/base/shipped.h"
#include "lib/policy/net_rule.h"
#include "lib/policy/policy.h"

/* Whether the policy has a proxy. *file is then that of its password, or NULL. */
bool policy_proxy(const struct policy *policy, struct net_rule *proxy, const char **file);

/* Adds what one entry of `allow`, `deny` or `allow_private` stands for. */
int net_rules_add_text(struct net_rules *rules, const char *text, enum net_effect effect,
		       shipped_reader *shipped, struct error *err);

int net_rules_resolve(const struct policy *policy, shipped_reader *shipped, struct net_rules *rules,
		      struct error *err);

/* Fails if any section names a preset that there is not. */
int config_check_presets(struct config *config, shipped_reader *shipped, struct error *err);
