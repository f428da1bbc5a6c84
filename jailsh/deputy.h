/*
 * The deputy: the one thread of the init that the policy's seccomp list does not apply to. It
 * passes the list's listener to the monitor, which the rest of the init may no longer be able to
 * do. Then it stays, to make the calls of deputy_calls.c.
 */
#pragma once

#include "jailsh/jailsh.h"

/* Starts the thread. */
int deputy_start(struct confinement *jail);

/* Loads the list, and returns once only the monitor has its listener. */
int deputy_load_list(const struct confinement *jail);
