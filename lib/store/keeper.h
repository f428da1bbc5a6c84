/* Versioned state: having the keeper work on an account's repository, for a jail or an admin. */
#pragma once

#include "lib/proto/helper.h"
#include "lib/proto/keep.h"
#include "lib/store/account.h"

struct keeper_job {
	enum keeper_task task;
	const struct account *account;
	uint32_t base;
	const struct policy *policy;
	const char *workspace;	    /* NULL for the account's own */
	const char *revision;	    /* may be NULL */
	const char *cause;	    /* for the commit's message */
	const struct strings *only; /* a rollback's paths; may be NULL */
	bool json, progress;
};

int keeper_run(const struct keeper_job *job, struct kept *kept, struct error *err);

/* The same in two halves, for a caller that has other work meanwhile. */
int keeper_start(const struct keeper_job *job, struct helper *keeper, struct error *err);
int keeper_finish(const char *account, struct helper *keeper, struct kept *kept, struct error *err);

/* Notes how a snapshot has gone: `failure` is NULL if it was made. */
void keeper_note(const char *account, const struct kept *kept, const struct error *failure);

/*
 * One line on what the last snapshot has left out, or why it failed. Allocated, or NULL if it was
 * whole.
 */
char *keeper_problem(const char *account);

/* Whether a rollback has begun and not ended. */
bool keeper_is_midway(const char *account);

/* Whether the policy names any state that there could be. */
bool keeper_is_wanted(const struct policy *policy);
