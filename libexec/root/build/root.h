/* Staging the jail's root. Each part of it has a file of its own. */
#pragma once

#include "libexec/root/build/jail.h"

/* Returns the staged root, and the Landlock ruleset (some descriptor, without Landlock). */
int root_stage(struct jail *jail, int *root, int *ruleset, struct error *err);
