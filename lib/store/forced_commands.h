/*
 * sshd's ForceCommand, where it is a gate for all who log in. sshd hands it to the login shell, so
 * for an agent it would run in the jail: without its settings, and under the agent's control.
 */
#pragma once

#include "lib/base/error.h"
#include "lib/base/string_list.h"

#define SSHD_CONFIG "/etc/ssh/sshd_config"

/*
 * Adds each ForceCommand of sshd's files, unless its Match names the account or the agents' group.
 */
int forced_commands_read(const char *account, struct strings *commands, struct error *err);
