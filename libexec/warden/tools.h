/*
 * The caller's side of a tool that runs in a jail of its own. That jail ends if its socket closes.
 */
#pragma once

#include "lib/base/error.h"

struct tool_run;

/*
 * Takes over the socket to the tool's jail, and gives both sides their pipes. When the client has
 * had its last answer, *run becomes NULL.
 */
int tool_run_start(struct tool_run **run, int tool, int client, struct error *err);

/* For a client that has gone. */
void tool_run_abandon(struct tool_run **run);
