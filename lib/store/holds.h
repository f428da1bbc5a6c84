/* Keeps an account's logins out while its workspace is restored. */
#pragma once

#include "lib/base/error.h"

/* Keeps the account's logins out until the descriptor is closed. */
int account_hold(const char *account, struct error *err);
int account_check_held(const char *account, struct error *err);
