/* An agent's policy on this host: the configuration, and what `agentjail grant` has added. */
#pragma once

#include "lib/store/account.h"

/* The policy points into the account too. */
int account_resolve(const struct config *config, const struct account *account,
		    struct policy *policy, struct error *err);

/* Looks up an agent, loads the host's configuration, and resolves the agent's policy. */
int account_load_policy(const char *name, struct account *account, struct config *config,
			struct policy *policy, struct error *err);
