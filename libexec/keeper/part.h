/* A rollback of only some paths. */
#pragma once

#include <jansson.h>

#include "libexec/keeper/entries.h"
#include "libexec/keeper/keeper.h"

/* Fails unless each of the order's paths is state in that commit, and exists there or now. */
int part_check(const struct keeper *keeper, const git_oid *commit, struct error *err);

/* Leaves of a commit's entries and scope only those paths, a database with its journals. */
void part_narrow(const json_t *paths, struct entries *wanted, struct strings *scope);
