/* Keeps the person who has started us from holding up what root does. */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"

/* Takes nothing over from her: no limit, signal mask, directory or cgroup. */
int detach_process(struct error *err);

/*
 * Runs the command to its end, out of reach of her signals, with files for stdin and stdout. Then
 * passes its output on, and returns its status.
 */
int detach_run(char *const *argv, char *const *environment, bool reads, struct error *err);
