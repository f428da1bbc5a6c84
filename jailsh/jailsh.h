/*
 * jailsh is two programs. As the login shell it runs in the vestibule without any privilege, and
 * asks for its command to be run. As the jail's init it confines itself once and then starts every
 * command, which inherits all of the confinement.
 */
#pragma once

#include <linux/filter.h>

#include "lib/alloc.h"
#include "lib/message.h"

/* Like sshd's, for a session that could not be set up. */
#define EXIT_REFUSED 254

/* What the init holds once it is confined. */
struct confinement {
	struct plan plan;
	struct sock_fprog guard;
	struct sock_fprog filter;
	struct sock_fprog modes; /* may be empty */
	struct strings variables;
	int root;
	int landlock;
	int label;
	int deputy; /* socket to the warden */
};

/* The login shell. `command` is NULL for an interactive login. Returns the exit status. */
int channel_main(const char *command);

/* The jail's init. Returns when the warden is gone. */
int init_main(void);

/* Does what must be done from within the new namespaces. */
int prepare_namespaces(struct error *err);

/* Takes the init through every layer. */
int confine(struct confinement *jail, struct error *err);

/* deputy.c: starts the thread. */
int deputy_start(struct confinement *jail);

/* deputy.c: loads the list, and returns once only the warden has its listener. */
int deputy_load_list(const struct confinement *jail);

/* errands.c: makes the call, unless the rules of lib/cover.h forbid it. */
int errand_run(const struct deputy_call *call, const int *dirs, const struct strings *rules);

/* In a child of the init: becomes the command that MSG_RUN asks for. */
__attribute__((noreturn)) void command_exec(const struct confinement *jail,
					    const struct message *run);
