/* Owners, as the host's accounts have them now. */
#pragma once

#include "lib/policy/grant.h"
#include "lib/store/account.h"

/* Fails for an agent, and for an account that has expired. */
int owner_lookup(const char *name, struct account *person, struct error *err);

/* Fails if the agent's owner has lost her account, or the group by which she has added it. */
int owner_check_standing(const struct config *config, const struct policy *policy,
			 const char *agent, struct error *err);

/* Whether that is her agent. One that she has added stays hers after `remove`, until it is purged.
 */
bool owner_has(const struct config *config, const struct account *person, const char *agent);

/* Fails unless she can read, or write, the path of a grant herself. Needs root. */
int owner_check_reach(const struct account *person, const struct grant *grant, struct error *err);
