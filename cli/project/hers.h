/* The lender's own files, as a tree in the store. */
#pragma once

#include "cli/project/git.h"

/*
 * Her tracked files, those that she does not ignore, those that were in the last such tree, and
 * those under `named`, which may be NULL. Returns the tree's id, allocated, or NULL.
 */
char *hers_snapshot(const struct project *project, const struct strings *named, struct error *err);

/*
 * Adds what that has left out. It will stay out even if the agent has her stop ignoring it. A
 * directory ends with a slash.
 */
int hers_note_left_out(const struct project *project, struct strings *left_out, struct error *err);

/*
 * Her snapshot as it may be sent. A file that she would not lend today stays as the base has it,
 * although the agent has brought it or got it earlier. Adds the paths of those. Allocated, or NULL.
 */
char *hers_to_send(const struct project *project, const struct strings *named,
		   struct strings *withheld, struct error *err);

/* From now on these are sent, whatever she ignores. */
int hers_note_named(const struct project *project, const struct strings *named, struct error *err);
