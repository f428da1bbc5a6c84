/* What is legal in a share, and yet a way for one party to reach another. */
#pragma once

#include "cli/common/findings.h"
#include "lib/policy/policy.h"
#include "lib/sys/host.h"

/* The shares of all agents seen so far. */
struct share_uses {
	struct share_use {
		char *agent;
		const struct value *share;
	} * item;
	size_t count;
};

/* Looks into a share, open as `dir`, and notes who has it. */
void review_share(struct share_uses *uses, const struct host *host, const char *agent,
		  const struct policy *policy, const struct value *share, int dir,
		  struct findings *findings);

/* Warns once for each path that one agent writes and another reads. */
void review_crosstalk(const struct share_uses *uses, struct findings *findings);

void share_uses_free(struct share_uses *uses);
