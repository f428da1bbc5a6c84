/* Turning an account that exists, in /etc/passwd or in a directory, into an agent's. */
#pragma once

#include "lib/store/account.h"

/* Fails for an account that must not, or cannot, be adopted. Changes nothing. */
int adopt_check(const struct account *account, bool local, struct error *err);

/*
 * Shuts the account out, ends all that runs as it, sets its scheduled jobs aside, and makes its
 * home the workspace. No step loses a file, and after a failure it can be run again.
 * `local` says that the account is in /etc/passwd.
 */
int adopt(const struct account *account, bool local, struct error *err);
