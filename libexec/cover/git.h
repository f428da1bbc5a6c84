/*
 * A person's git runs what the repository's settings and hooks name, outside the jail. So in a
 * writable share, another's git directory is read-only, and so is each file that it leads to.
 */
#pragma once

#include "libexec/cover/cover.h"

/* Makes a git directory read-only, with all that its settings would run or include. */
void git_protect(struct coverer *coverer, const char *path);

/* The same for the repositories above a granted path, which only a RULE_VIEW shows. */
void git_protect_enclosing(struct coverer *coverer);

/* Whether the directory is another's bare repository. */
bool git_is_bare(int dir);
