/* Comparing, editing and merging trees in the store. git does each; a tree is any name for one. */
#pragma once

#include "cli/project/git.h"

#define MODE_FILE 0100644U
#define MODE_PROGRAM 0100755U
#define MODE_LINK 0120000U
#define MODE_REPOSITORY 0160000U

struct difference {
	const char *path, *id;	/* the second is that of the new content */
	unsigned before, after; /* modes, or 0 where there is no such file */
	unsigned long added, removed;
	bool binary;
};

struct differences {
	struct difference *item;
	size_t count;
	struct bytes text; /* into which they point */
};

/* Reads what `git diff-tree -z --raw --numstat` has written into `text`. Pure. */
int differences_parse(struct differences *all);

/* `paths` may be NULL or empty, for all. */
int trees_compare(const struct project *project, const char *before, const char *after,
		  const struct strings *paths, struct differences *all, struct error *err);

void differences_free(struct differences *all);

#define AUTO_DIFFERENCES __attribute__((cleanup(differences_free)))

/* Adds an edit that gives the path that mode and content. Mode 0 removes it. */
void edits_add(struct bytes *edits, unsigned mode, const char *id, const char *path);

/* These return the id of a tree, allocated, or NULL. `patch` may be NULL. */
char *trees_edit(const struct project *project, const char *tree, const struct bytes *edits,
		 const struct bytes *patch, struct error *err);

/* `tree`, with those paths as `other` has them. */
char *trees_take(const struct project *project, const char *tree, const char *other,
		 const struct strings *paths, struct error *err);

struct side {
	const char *tree, *label;
};

/* A conflict has markers, or else a second file PATH~LABEL. Adds the paths of those. */
char *trees_merge(const struct project *project, const char *base, struct side ours,
		  struct side theirs, struct strings *conflicts, struct error *err);
