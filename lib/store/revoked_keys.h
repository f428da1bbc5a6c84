/* What keeps an account's logins out for a while. A reboot lifts all of it. */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"

/*
 * sshd may have accepted a key just before it is removed. So logins by that key are refused for ten
 * minutes, or until it is added again.
 */
int key_revoke(const char *account, const char *fingerprint, struct error *err);
void key_unrevoke(const char *account, const char *fingerprint);
int key_check_revoked(const char *account, const char *fingerprint, struct error *err);
