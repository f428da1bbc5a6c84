/*
 * To the keeper, and back. It has no terminal: it prints the history into a pipe, and sends its
 * progress as MSG_NOTICE, with 1 in `channel` for the last of a step.
 */
#pragma once

#include "lib/base/error.h"
#include "lib/base/idmap.h"
#include "lib/base/layout.h"

enum {
	MSG_KEEP = 29,
	MSG_KEPT,
	MSG_PAUSE = 35, /* from the keeper, before it reads the files. The coverer gets it too */
	MSG_RESUME,
};

enum keeper_task {
	KEEPER_HISTORY,
	KEEPER_RESOLVE,
	KEEPER_SNAPSHOT,
	KEEPER_RESTART, /* a snapshot of a new workspace, which no earlier rollback concerns */
	KEEPER_ROLLBACK,
	KEEPER_RESTORE,
};

/*
 * The paths that `state` names come in a memory file. Among them, each with a slash in front, are
 * those that a rollback is limited to.
 */
struct keeper_order {
	enum keeper_task task;
	uint32_t uid, gid, base;
	uint32_t json, progress;
	uint32_t group_count;
	uint32_t groups[GROUPS_MAX];
	char account[ACCOUNT_NAME_MAX];
	char workspace[256];
	char revision[256];
	char cause[256]; /* a snapshot's message, or a rollback's revision as the admin wrote it */
};

struct kept {
	uint32_t changed, unfinished;
	char commit[48], before[48];
	struct error problem;
	struct error left_out; /* what the commit lacks, or empty */
};
