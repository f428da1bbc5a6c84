/* What `check` says of a policy's credentials, and of secrets that could be credentials. */
#pragma once

#include "cli/common/findings.h"
#include "lib/policy/policy.h"

/* A tool's secret is kept from the agent already, so only an agent gets advice on secrets. */
void review_credentials(const struct config *config, const struct policy *policy, bool is_agent,
			struct findings *findings);
