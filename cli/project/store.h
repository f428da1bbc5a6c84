/*
 * What the lender keeps of each project: a bare repository in her own state directory. All that
 * comes from the agent goes there, and never into her repository.
 */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"
#include "lib/base/string_list.h"

/* A blob: the paths that have stayed behind, each with a NUL after it. */
#define REF_LEFT_OUT "refs/agentjail/left-out"

/* Its other refs, all of commits. */
#define REF_LENT "refs/agentjail/lent"	 /* her HEAD as last sent */
#define REF_BASE "refs/agentjail/base"	 /* what the two sides last had in common */
#define REF_GIVEN "refs/agentjail/given" /* her files as last sent, on top of her HEAD */
#define REF_SEEN                                                                                   \
	"refs/agentjail/seen" /* the agent's files as she last saw them, on top of its HEAD */

struct project {
	char *agent; /* an account, or ACCOUNT@HOST */
	char *dir;
	char *store;
	bool is_repository;
	int lock;
};

#define PROJECT_INIT                                                                               \
	{                                                                                          \
		.lock = -1                                                                         \
	}

/* Fills in a project that is yet to be made. Fails if it exists. */
int project_plan(struct project *project, const char *agent, const char *dir, struct error *err);

/* From now on it exists. */
int project_record(const struct project *project, struct error *err);

/* Opens and locks the one that the agent has of `dir` or of a directory above it. */
int project_find(struct project *project, const char *agent, const char *dir, struct error *err);

/* Adds the paths of all stores, and opens one of those. */
int project_list(struct strings *stores, struct error *err);
int project_open(struct project *project, const char *store, struct error *err);

int project_delete(const struct project *project, struct error *err);

/* Adds each path, which is relative to the working directory, as one within the project. */
int project_paths(const struct project *project, char *const *typed, struct strings *paths,
		  struct error *err);

void project_free(struct project *project);

#define AUTO_PROJECT __attribute__((cleanup(project_free)))
