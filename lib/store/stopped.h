/* Accounts that an alert or an admin has stopped. */
#pragma once

#include "lib/base/error.h"
#include "lib/store/registry.h"

/* Fails if an alert has frozen the account, whether or not any of those jails is left. */
int registry_check_stopped(const char *account, struct error *err);

/* In the record of a jail that its owner, and nobody else, has frozen. */
#define FROZEN_BY_OWNER "frozen_by_owner"

/* Fails if an admin or an alert has disabled the account, or frozen one of these jails of its. */
int stopped_check_for_owner(const char *account, const struct registry *registry,
			    struct error *err);

/* Ends an alert's freeze, for NULL for all accounts. Returns for how many. */
int registry_unstop(const char *account, struct error *err);
