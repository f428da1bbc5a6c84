/* Whether an owner may add an agent of that name, and on whose terms. */
#pragma once

#include "lib/store/account.h"

/* Returns the new agent's drop-in, allocated, or NULL. `profile` may be NULL. Needs
 * changes_begin(). */
char *ownership_claim(const struct account *person, const char *name, const char *profile,
		      struct error *err);
