/* The other names that a hidden path has, through symbolic links and bind mounts. */
#pragma once

#include "lib/policy/access.h"

/*
 * Follows the links in the plain start of a pattern, as a process with that root would, so that
 * /bin/x also hides /usr/bin/x. A link within a share or the home fails, since the agent could
 * change it. What is missing or closed to us is taken as written. Allocated.
 */
char *hidden_resolve(int root, const struct access *access, const char *pattern, struct error *err);

/* Adds a pattern to those that the jail hides, unless it is there. */
int hidden_add(struct access *access, const char *pattern, struct error *err);

/* Adds each name under which the host, and so a share, has what `hide` names. */
int hidden_add_aliases(struct access *access, const char *account, struct error *err);
