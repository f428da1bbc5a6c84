/*
 * The keeper: snapshots and rollback. It runs as the account, and all that it can see is the
 * workspace and the repository. Everything in the workspace is only data to it.
 */
#pragma once

#include <git2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "lib/base/quantity.h"
#include "lib/base/string_list.h"
#include "lib/proto/keep.h"

#define WORKSPACE "/work"
#define REPOSITORY "/repository"
#define BRANCH "refs/heads/main"

#define STATE_BYTES_MAX (64 * MIB)
#define STATE_ENTRIES_MAX 50000
#define STATE_DEPTH_MAX 64
#define STATE_PATH_MAX 2048
/* Beyond the first, a snapshot stores only so much that is new. At the second, none is made. */
#define REPOSITORY_BYTES_FULL GIB
#define CHANGES_WHEN_FULL MIB
#define REPOSITORY_BYTES_MAX (2 * GIB)

struct keeper {
	struct keeper_order order;
	struct strings scope; /* what `state` names */
	struct strings only;  /* what a rollback is limited to, unless that is empty */
	git_repository *git;
	int workspace;
};

static inline void release_object(void *pointer)
{
	git_object_free(*(git_object **)pointer);
}

/* For a commit, a tree or a blob. */
#define AUTO_OBJECT __attribute__((cleanup(release_object)))
