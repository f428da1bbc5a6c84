#pragma once

#include "cli/common/findings.h"
#include "lib/base/error.h"
#include "lib/base/string_list.h"

/* Looks for each way in which these accounts could act outside a jail. */
void examine_agents(const struct strings *names, struct findings *findings);

/* Tries the steps of a login through sshd, as far as that can be done without the agent's key. */
int examine_login(const char *name, struct error *err);
