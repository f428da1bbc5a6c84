/*
 * What each file was when it was last read, so that an unchanged one is not read again. Without
 * this file, or with one of another version, a snapshot only takes longer.
 */
#pragma once

#include <stdbool.h>

#include "libexec/keeper/entries.h"

/* Fills in the ids that are known. Returns whether all is as it was at that commit. */
bool cache_apply(struct entries *entries, const struct strings *scope, const git_oid *head);
void cache_write(const struct entries *entries, const struct strings *scope, const git_oid *head);
