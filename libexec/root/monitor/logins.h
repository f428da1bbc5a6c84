/*
 * The logins that are in the jail: one conversation with pam_agentjail each. All of them are root.
 */
#pragma once

#include <stdbool.h>

#include "lib/proto/login.h"

/* Takes over the socket to the module, and tells it that the jail is ready. */
void logins_add(int socket, const struct login *login);

/* Logs a refused login, and tells the module why. */
void login_refuse(int socket, const struct login *login, const char *reason);

/* Starts the clocks of `max_time` and `linger`, and again after a reload. */
void logins_set_timers(void);

/* Whether some login has gone through. */
extern bool logins_began;

/* When the jail ends: refuses logins that are not yet in, and waits that long for the rest. */
void logins_end(uint64_t wait_ms);
