/* Whether sshd and PAM, as the host has them, would let an agent in. */
#pragma once

#include "lib/store/account.h"

/* Goes by the output of `sshd -T` for that account, and names the setting that keeps it out. */
int admission_check_sshd(const struct account *account, const char *settings, struct error *err);

/*
 * Runs sshd's account stack for a login from `source`. For an agent that builds its real jail,
 * which ends again at once.
 */
int admission_try(const char *account, const char *source, struct error *err);
