/* Going through the configuration, for `check`, `doctor`, `setup` and `add`. */
#pragma once

#include "cli/common/findings.h"
#include "lib/store/config_files.h"

/* Reviews one file on its own, or for NULL the host's configuration against the host. */
void review_config(const char *path, struct findings *findings);

/* Fails unless our programs are there, and only root can change them. */
int installation_check(struct error *err);

/*
 * Says on stderr why the host would now refuse this agent, or any new one for NULL. Returns whether
 * it found no such cause.
 */
bool review_prospects(const char *agent);

/*
 * Reviews the host's configuration as it would be with the draft in place, for its agents and for
 * `newcomers`, which may be NULL.
 */
void review_draft(const struct draft *draft, const struct strings *newcomers,
		  struct findings *findings);
