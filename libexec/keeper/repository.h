#pragma once

#include "libexec/keeper/keeper.h"

/* Makes it if need be, and clears up after a keeper that was killed. */
int repository_open(struct keeper *keeper, struct error *err);
int repository_resolve(git_repository *git, const char *revision, git_oid *commit,
		       struct error *err);

/* Its size. On the way, this drops objects that a power failure has left empty. */
uint64_t repository_survey(void);

/* Replaces one of our own files there, in one step. */
int repository_put(const char *name, const void *data, size_t length, bool durably);
