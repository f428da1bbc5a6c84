/*
 * The host's own session modules, which pam_agentjail runs for an agent. They are copied at each
 * login, so a gate that the admin adds holds at once.
 */
#pragma once

#include "lib/base/error.h"
#include "lib/proto/login.h"

/* For a login through sshd, writes the stack that pam_agentjail will run. */
int host_session_prepare(const struct login *login, struct error *err);
