/* Starting a process of ours, with a socket to it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/*
 * fork, into a cgroup unless that is -1. In each of the two, *socket leads to the other. The
 * parent's does not block.
 */
pid_t helper_split(int cgroup, int *socket);

/*
 * The same, for a program of ours. It has its end as PARENT_FD, a session of its own, and `output`
 * as stdout and stderr, or /dev/null for -1.
 */
pid_t helper_start(const char *path, int cgroup, int output, int *socket);

/* What the child of helper_start() does. */
__attribute__((noreturn)) void helper_exec(const char *path, int socket, int output);

/* A SOCK_SEQPACKET pair. Returns one end, and sets the other. */
int socket_pair(int *other);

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
