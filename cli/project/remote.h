/* The agent's side, which runs in its jail, through `agentjail run` or ssh. */
#pragma once

#include "cli/project/git.h"

/* What one look at the agent's copy may bring. */
#define PACK_MAX "1073741824"

/* Sends lines, and a pack of the commits in `revisions`. The words of `order` follow the directory.
 */
int remote_send(const struct project *project, const char *const *order, const char *lines,
		const char *revisions, struct error *err);

int remote_remove(const struct project *project, struct error *err);

struct look {
	char *commit; /* as the agent has made it */
	char *tree;   /* its files, without repositories within them */
	char *head;   /* or "" */
	struct strings
		tips; /* "ID NAME", for each branch with commits of its own. It is only a claim */
	struct strings inner; /* the paths of those repositories */
};

/* Fetches the agent's files and commits into the store, where git checks each object. */
int remote_look(const struct project *project, struct look *look, struct error *err);

void look_free(struct look *look);

#define AUTO_LOOK __attribute__((cleanup(look_free)))
