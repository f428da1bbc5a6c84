#pragma once

#include "libexec/keeper/entries.h"
#include "libexec/keeper/keeper.h"

/*
 * Commits if anything has changed. *head is the commit that has what is there now. For
 * a rollback it is `thorough`: it reads every file, and goes beyond the repository's cap.
 */
int snapshot(const struct keeper *keeper, const struct strings *scope, const char *message,
	     bool thorough, git_oid *head, struct entries *entries, struct error *err);

/* The commit that a snapshot would make now. It is only in memory, and no jail is paused for it. */
int snapshot_preview(const struct keeper *keeper, git_oid *id, struct error *err);
