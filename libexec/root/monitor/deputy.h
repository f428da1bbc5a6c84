/*
 * The calls that the init's deputy makes in the caller's place. The caller could change a path in
 * its memory after anyone has looked, so we copy it, unread, and never let the call itself go on.
 */
#pragma once

#include <linux/seccomp.h>

#include "lib/proto/monitor_plan.h"

void deputy_start(void);
void deputy_take(const struct seccomp_notif *call, const struct call_shape *shape);

/* Answers the calls that wait for the deputy, since their callers could not be frozen. */
void deputy_settle(void);
