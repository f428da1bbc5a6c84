/* What would stop a rollback halfway, or make it untrue, is found before it changes anything. */
#pragma once

#include "libexec/keeper/entries.h"
#include "libexec/keeper/keeper.h"

/* Fails unless `present` can be turned into `wanted` with nothing lost. */
int obstacles_check(const struct keeper *keeper, const struct entries *wanted,
		    const struct strings *scope, const struct entries *present, struct error *err);
