/* A login without sshd: the same PAM calls, in the same order, and then jailsh. */
#pragma once

#include <security/pam_appl.h>
#include <stdbool.h>
#include <sys/types.h>

#include "lib/base/error.h"

struct session {
	pam_handle_t *pam;
	struct error said; /* the module's last message */
	pid_t shell;
	bool opened;
	const char *service, *source; /* the caller may set these */
};

/*
 * Runs only the account stack, after which an agent has a jail. Call session_finish() in any case.
 */
int session_admit(struct session *session, const char *account, struct error *err);

/*
 * Starts a command, or a login shell if `argv` is empty, in a jail of the account. With
 * `socket` other than -1, that is its stdin and stdout. Call session_finish() in any case.
 */
int session_start(struct session *session, const char *account, const char *const *argv, int socket,
		  struct error *err);

/* Waits for the command, leaves the jail, and returns the status as a shell would. */
int session_finish(struct session *session);
