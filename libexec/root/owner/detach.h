/* Keeps the person who has started us from holding up what root does. */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"

/* Takes nothing over from her: no limit, priority, signal mask, directory or cgroup. */
int detach_process(struct error *err);

/*
 * Runs the command to its end, out of reach of her signals, with files for stdin and stdout. Then
 * passes its output on, and returns its status.
 */
int detach_run(char *const *argv, char *const *environment, int input, struct error *err);

/* A file with all of her stdin, or an empty one. She decides how long this takes. */
int detach_input(bool reads, struct error *err);
