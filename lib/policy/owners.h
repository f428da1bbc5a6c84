/* What the configuration says of owners: who is one, and what she may give. */
#pragma once

#include "lib/base/shipped.h"
#include "lib/policy/grant.h"
#include "lib/policy/policy.h"

/* Whether a value of `owner`, a name or "%group", stands for this person. */
bool owner_names(const char *owner, const char *person, const struct strings *groups);

/* Adds those of `groups` that have an [owners] section, sorted. */
void owners_groups(const struct config *config, const struct strings *groups,
		   struct strings *found);

/* Fails unless a `may_give` of one of her groups covers the grant, whose preset has been read. */
int owners_may_give(const struct config *config, const struct strings *groups,
		    const struct grant *grant, shipped_reader *shipped, struct error *err);

/* Adds each person and "%group" that can own an agent, sorted. */
void owners_list(const struct config *config, struct strings *owners);
