/* The jail for one run of one tool, which its caller's monitor has asked for. */
#pragma once

#include "lib/proto/tool_call.h"
#include "libexec/root/build/jail.h"

/*
 * Judges the call, loads the tool's policy, and tells the monitor its verdict. Returns whether the
 * tool may run now.
 */
int tool_judge(struct jail *jail, const struct tool_call *call, struct error *err);

/* Gives the jail host ids of its own. */
int tool_borrow_range(struct jail *jail, struct error *err);

/* Packs the jail's one command for its warden, and logs it. */
int tool_prepare(struct jail *jail, struct error *err);
