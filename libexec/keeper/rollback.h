/*
 * A rollback writes down what it is about to do, takes a snapshot, notes that too, and only then
 * changes a file. So whatever stops it, all that was there is kept, and the next keeper goes on.
 */
#pragma once

#include "libexec/keeper/keeper.h"

int rollback(const struct keeper *keeper, struct kept *kept, struct error *err);

/* Completes one that was interrupted. Returns 1 if it was for this order's revision. */
int rollback_resume(const struct keeper *keeper, struct kept *kept, struct error *err);

void rollback_forget(void);

/* Writes a revision's state into a new workspace. */
int restore(const struct keeper *keeper, struct kept *kept, struct error *err);
