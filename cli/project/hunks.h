/* `project apply -p`: asks about each hunk. git's own would print the agent's escape codes. */
#pragma once

#include "cli/project/trees.h"

/* REF_BASE with what she chooses of these differences to `tree`. Returns its id, allocated, or
 * NULL. */
char *hunks_choose(const struct project *project, const char *tree, const struct differences *all,
		   struct error *err);
