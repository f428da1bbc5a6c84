/*
 * sshd's ForceCommand, where it is a gate for all who log in. sshd hands it to the login shell, so
 * for an agent it would run in the jail: without its settings, and under the agent's control.
 */
#pragma once

#include "lib/store/account.h"

#define SSHD_CONFIG "/etc/ssh/sshd_config"

/*
 * Adds each ForceCommand of sshd's files, unless its Match names the account or the agents' group.
 */
int forced_commands_read(const struct account *account, struct strings *commands,
			 struct error *err);

/* Fails, with advice, if the command is among them. */
int forced_commands_check(const struct strings *commands, const char *command, size_t length,
			  struct error *err);
