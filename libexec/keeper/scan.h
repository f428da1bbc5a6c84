/* Listing the state that a workspace has now. */
#pragma once

#include "libexec/keeper/entries.h"
#include "libexec/keeper/keeper.h"

/* All that the scope holds, and the directories that lead there. */
int entries_scan(const struct keeper *keeper, const struct strings *scope, struct entries *entries,
		 struct error *err);
