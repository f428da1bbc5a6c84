/* Finds the places that need a cover: all at first, and then those that the host makes. */
#pragma once

#include "libexec/cover/cover.h"

/* Looks at all that the rules can apply to, or at what has changed there since. */
void walk_all(struct coverer *coverer);
void walk_changes(struct coverer *coverer);
