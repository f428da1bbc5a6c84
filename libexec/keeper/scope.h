/*
 * What `state` stands for today. A program that reads a state file follows its links, and SQLite
 * reads a database's journal, so those are state too.
 */
#pragma once

#include "libexec/keeper/entries.h"
#include "libexec/keeper/keeper.h"

/*
 * Adds what the links and databases among the entries stand for. Returns whether it did.
 */
bool scope_widen(const struct keeper *keeper, struct entries *entries, struct strings *scope);

/* Where a link at `path` leads, or NULL if that is outside the workspace. Allocated. */
char *scope_follow(const struct keeper *keeper, const char *path, const char *target);
