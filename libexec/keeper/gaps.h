/* What a snapshot cannot keep. It keeps all the rest, and says what it lacks. */
#pragma once

#include "lib/base/error.h"
#include "libexec/keeper/entries.h"

/* Leaves out the largest files until the rest fit. For GAP_FULL, only unread ones count. */
void gaps_fit(struct entries *entries, uint64_t room, enum gap gap);

/* One line on what is left out, or an empty one. */
void gaps_describe(const struct entries *entries, struct error *text);

extern const struct gap_text {
	const char *word; /* as it is stored */
	const char *reason;
} gaps[GAPS];
