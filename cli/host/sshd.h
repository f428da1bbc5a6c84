/* Our drop-in for sshd, and what sshd itself makes of its configuration. */
#pragma once

#include <stdbool.h>

#include "cli/host/changes.h"

/* sshd can match a group only for a real account, and there may be no agent yet. */
#define STAND_IN "agentjail~probe"

/* The output of `sshd -T` for a login by `user`. Allocated, or NULL. */
char *sshd_settings(const char *user, struct error *err);

/* Fails if sshd would let a login with these settings past the PAM module. */
int sshd_check_pam(const char *settings, struct error *err);

/* Fails unless every setting of our drop-in is in force. */
int sshd_check_drop_in(const char *settings, struct error *err);

bool sshd_uses_internal_sftp(const char *settings);

/* Writes the drop-in that admits agents, or the one that denies them, and proves it in force. */
int sshd_change(struct changes *changes, bool admit, struct error *err);

/* Has a running sshd read its configuration again. Returns 1, or 0 if none is running. */
int sshd_reload(struct error *err);
