/* The network's keys: from their text, and the presets in `dir`, to rules. */
#pragma once

#include "lib/message.h"
#include "lib/net_judge.h"
#include "lib/policy.h"

#define PRESETS_DIR DATADIR "/presets"

/* Stores an entry of `allow`, `deny` or `allow_private` in its normal form, or "@preset". */
int parse_net_rule(const char *text, struct value *value, struct error *err);

/* Stores "none", "HOST:PORT", or "HOST:PORT FILE". */
int parse_proxy(const char *text, struct value *value, struct error *err);

/* Whether the policy has a proxy. *file is then that of its password, or NULL. */
bool policy_proxy(const struct policy *policy, struct net_rule *proxy, const char **file);

/* Reads USER:PASSWORD from that file, and encodes it as HTTP's Basic scheme wants. */
int proxy_password_read(const char *file, char encoded[PROXY_PASSWORD_MAX], struct error *err);

/* Adds what one such entry stands for. */
int net_rules_add_text(struct net_rules *rules, const char *text, enum net_effect effect,
		       const char *dir, struct error *err);

int net_rules_resolve(const struct policy *policy, const char *dir, struct net_rules *rules,
		      struct error *err);

/* Fails if any section names a preset that there is not. */
int config_check_presets(struct config *config, const char *dir, struct error *err);
