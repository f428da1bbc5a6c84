/* What the host would run for an account outside any jail. */
#pragma once

#include "lib/store/account.h"

bool agent_manager_is_masked(uid_t uid);

/* Masks, or unmasks, the systemd user manager of a uid, which would run outside any jail. */
int agent_mask_manager(uid_t uid, bool masked, struct error *err);

/* Adds the files of its cron and at jobs and of its lingering, which would run outside a jail. */
int agent_list_jobs(const struct account *account, struct strings *paths, struct error *err);
