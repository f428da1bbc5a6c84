/*
 * How state lies in a git tree. A name that git would take for its own gets a % in front, and so
 * does one that starts with %. That leaves "%state" for what git cannot hold: strings, each with a
 * NUL, that give the format's version, the scope, every mode that is not git's usual one, and what
 * is left out.
 */
#pragma once

#include "lib/base/error.h"
#include "libexec/keeper/entries.h"

/* Between entries and git's trees. */
int tree_write(git_repository *git, const struct entries *entries, const struct strings *scope,
	       git_oid *id, struct error *err);
int tree_read(git_repository *git, const git_oid *commit, struct entries *entries,
	      struct strings *scope, struct error *err);

/* Adds only the entries that a commit has left out. */
int tree_read_gaps(git_repository *git, const git_oid *commit, struct entries *entries,
		   struct error *err);

/*
 * The path in the workspace for one in a tree, or NULL for a file of our own. Allocated.
 */
char *path_from_tree(const char *stored);
