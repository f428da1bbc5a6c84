/* Changes the lender's files, wholly or not at all, and so that it can be undone. */
#pragma once

#include "cli/project/git.h"

struct move {
	const char *from, *to; /* the change between these trees is merged with her files */
	const char *base;      /* the tree that REF_BASE then has */
	const char *label;     /* of that change, in conflicts */
	/* Results: */
	char id[13]; /* for move_undo() */
	size_t files;
	struct strings conflicts;
};

int move_make(const struct project *project, struct move *move, struct error *err);

/* Takes back the move with that id, or for NULL the last. That is a move too. */
int move_undo(const struct project *project, const char *id, struct move *move, struct error *err);

/* Completes one that a crash has cut short. Call it before all else. */
int move_resume(const struct project *project, struct error *err);

void move_free(struct move *move);

#define AUTO_MOVE __attribute__((cleanup(move_free)))
