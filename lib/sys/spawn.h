/* Running other programs: never through a shell, and never with the caller's environment. */
#pragma once

#include <sys/types.h>

#include "lib/base/error.h"

#define ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })

/*
 * Runs a program to its end. Unless it exits 0, the error holds what it said. Its output, stdout
 * and stderr together, is allocated into *output unless that is NULL.
 */
int spawn_run(const char *const argv[], char **output, struct error *err);

/* Starts a program, and returns a pipe with its stdout. The caller reaps it. */
int spawn_reading(const char *const argv[], pid_t *child, struct error *err);

/* What a shell makes of a status from wait(). */
int shell_status(int status);
