/* Running other programs: never through a shell, and never with the caller's environment. */
#pragma once

#include <sys/types.h>

#include "lib/error.h"

#define ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })

/*
 * Runs a program to its end. Unless it exits 0, the error holds what it said. Its output, stdout
 * and stderr together, is allocated into *output unless that is NULL.
 */
int spawn_run(const char *const argv[], char **output, struct error *err);

/* Starts a program, and returns a pipe with its stdout. The caller reaps it. */
int spawn_reading(const char *const argv[], pid_t *child, struct error *err);

/* fork, with the flags of clone3. */
struct clone_args;
pid_t clone_with(struct clone_args *arguments);

/*
 * fork, into a cgroup unless that is -1. In each of the two, *socket leads to the other. The
 * parent's does not block.
 */
pid_t helper_split(int cgroup, int *socket);

/* The same, but the child has its end as PARENT_FD, and nothing else but stdio. */
pid_t helper_fork(int cgroup, int *socket);

/* The same, for a program of ours. */
pid_t helper_start(const char *path, int cgroup, int *socket);

/* One that does a single job beside its parent. */
struct helper {
	pid_t pid;
	int socket;
};

#define HELPER_INIT                                                                                \
	{                                                                                          \
		.socket = -1                                                                       \
	}

/* Hangs up, and waits until it has ended. */
void helper_await(struct helper *helper);

#define AUTO_HELPER __attribute__((cleanup(helper_await)))
