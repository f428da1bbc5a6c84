/* Accounts that an alert has frozen. */
#pragma once

#include "lib/base/error.h"

/* Fails if an alert has frozen the account, whether or not any of those jails is left. */
int registry_check_stopped(const char *account, struct error *err);

/* Ends that, for NULL for all accounts. Returns for how many. */
int registry_unstop(const char *account, struct error *err);
