/*
 * While a directory server is down, the C library leaves its groups out of an account's, and
 * reports no error. These make sure that no [group] section which restricts is lost that way.
 */
#pragma once

#include "lib/policy/config.h"

/* Fails if a section that restricts may be for this account, and `groups` lacks its group. */
int groups_check(const struct config *config, const char *account, const struct strings *groups,
		 struct error *err);

/* Fails if this [group] section restricts, and the group's members cannot be looked up now. */
int group_check_section(const struct config *config, const struct section *section,
			struct error *err);

/* Pure. Whether an agent could do more without this section than with it. */
bool section_restricts(const struct config *config, const struct section *section);

/* Pure. Whether, by this text of nsswitch.conf, all groups come from the host's own files. */
bool groups_are_local(const char *nsswitch);
