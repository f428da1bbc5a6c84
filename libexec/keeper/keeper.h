/*
 * The keeper: snapshots and rollback. It runs as the account, and all that it can see is the
 * workspace and the repository. Everything in the workspace is only data to it.
 */
#pragma once

#include <git2.h>
#include <stdio.h>
#include <sys/stat.h>

#include "lib/alloc.h"
#include "lib/message.h"
#include "lib/quantity.h"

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

/* Why an entry is not in a snapshot. Of a link, it is what that leads to. */
enum gap { GAP_NONE, GAP_SIZE, GAP_COUNT, GAP_FULL, GAP_CLOSED, GAP_LINK, GAPS };

extern const struct gap_text {
	const char *word; /* as it is stored */
	const char *reason;
} gaps[GAPS];

/* What SQLite adds to a database's name. Ends with NULL. */
extern const char *const journal_suffixes[];

/* What tells that a file has not changed. No process can set a ctime back. */
struct stamp {
	uint64_t inode, size, changed_ns;
};

struct entry {
	char *path; /* relative to the workspace */
	uint32_t mode;
	struct stamp stamp; /* zero if it cannot be trusted */
	git_oid id;	    /* zero for a directory, and until the file has been read */
	uint64_t size;
	enum gap gap;
	char *content; /* from when it is read until it is stored */
};

/* Each directory is followed at once by all that is in it. */
struct entries {
	struct entry *item;
	size_t count;
};

struct keeper {
	struct keeper_order order;
	struct strings scope; /* what `state` names */
	git_repository *git;
	int workspace;
};

static inline bool entry_is_left_out(const struct entry *entry)
{
	return entry->gap && entry->gap != GAP_LINK;
}

static inline bool entry_is_kept(const struct entry *entry)
{
	return !entry_is_left_out(entry) &&
	       (S_ISREG(entry->mode) || S_ISDIR(entry->mode) || S_ISLNK(entry->mode));
}

/* Whether a rollback leaves it in place: it is as wanted, or one of the two was never kept. */
static inline bool entry_stays(const struct entry *have, const struct entry *want)
{
	if (have && (entry_is_left_out(have) || (want && entry_is_left_out(want))))
		return true;
	return have && want &&
	       (S_ISDIR(have->mode)
			? S_ISDIR(want->mode)
			: have->mode == want->mode && git_oid_equal(&have->id, &want->id));
}

/* Sets the error from libgit2's. Returns -1. */
int fail_git(struct error *err, const char *what);

/* main.c: on a terminal, shows how far a long step has come. */
void progress(const struct keeper *keeper, const char *what, size_t done, size_t total);

/* isolate.c: returns only in a child that has left root and the host's files behind. */
int isolate(const struct keeper_order *order, struct error *err);

/* entries.c: takes over `path`. */
struct entry *entries_add(struct entries *entries, char *path, uint32_t mode);
void entries_sort(struct entries *entries);
struct entry *entries_find(const struct entries *entries, const char *path);
void entries_free(struct entries *entries);

/* entries.c: whether the path is, or lies beneath, one that the scope names. */
bool scope_holds(const struct strings *scope, const char *path);

/* entries.c: all that the scope holds, and the directories that lead there. */
int entries_scan(const struct keeper *keeper, const struct strings *scope, struct entries *entries,
		 struct error *err);

/*
 * scope.c: adds what the links and databases among the entries stand for. Returns whether it did.
 */
bool scope_widen(const struct keeper *keeper, struct entries *entries, struct strings *scope);

/* scope.c: where a link at `path` leads, or NULL if that is outside the workspace. Allocated. */
char *scope_follow(const struct keeper *keeper, const char *path, const char *target);

/* gaps.c: leaves out the largest files until the rest fit. For GAP_FULL, only unread ones count. */
void gaps_fit(struct entries *entries, uint64_t room, enum gap gap);

/* gaps.c: one line on what is left out, or an empty one. */
void gaps_describe(const struct entries *entries, struct error *text);

/* obstacles.c: fails unless `present` can be turned into `wanted` with nothing lost. */
int obstacles_check(const struct keeper *keeper, const struct entries *wanted,
		    const struct strings *scope, const struct entries *present, struct error *err);

/* cache.c: fills in the ids that are known. Returns whether all is as it was at that commit. */
bool cache_apply(struct entries *entries, const struct strings *scope, const git_oid *head);
void cache_write(const struct entries *entries, const struct strings *scope, const git_oid *head);

/* format.c: between entries and git's trees. */
int tree_write(git_repository *git, const struct entries *entries, const struct strings *scope,
	       git_oid *id, struct error *err);
int tree_read(git_repository *git, const git_oid *commit, struct entries *entries,
	      struct strings *scope, struct error *err);

/* format.c: adds only the entries that a commit has left out. */
int tree_read_gaps(git_repository *git, const git_oid *commit, struct entries *entries,
		   struct error *err);

/*
 * format.c: the path in the workspace for one in a tree, or NULL for a file of our own. Allocated.
 */
char *path_from_tree(const char *stored);

/* repository.c: makes it if need be, and clears up after a keeper that was killed. */
int repository_open(struct keeper *keeper, struct error *err);
int repository_resolve(git_repository *git, const char *revision, git_oid *commit,
		       struct error *err);

/* repository.c: its size. On the way, this drops objects that a power failure has left empty. */
uint64_t repository_survey(void);

/* repository.c: replaces one of our own files there, in one step. */
int repository_put(const char *name, const void *data, size_t length, bool durably);

/*
 * snapshot.c: commits if anything has changed. *head is the commit that has what is there now. For
 * a rollback it is `thorough`: it reads every file, and goes beyond the repository's cap.
 */
int snapshot(const struct keeper *keeper, const struct strings *scope, const char *message,
	     bool thorough, git_oid *head, struct entries *entries, struct error *err);

/* rollback.c */
int rollback(const struct keeper *keeper, struct kept *kept, struct error *err);

/* rollback.c: completes one that was interrupted. Returns 1 if it was for this order's revision. */
int rollback_resume(const struct keeper *keeper, struct kept *kept, struct error *err);

void rollback_forget(void);

/* rollback.c: writes a revision's state into a new workspace. */
int restore(const struct keeper *keeper, struct kept *kept, struct error *err);

/* history.c: prints on stdout. */
int history(const struct keeper *keeper, struct error *err);

#define AUTO_ENTRIES __attribute__((cleanup(entries_free)))

static inline void release_object(void *pointer)
{
	git_object_free(*(git_object **)pointer);
}

/* For a commit, a tree or a blob. */
#define AUTO_OBJECT __attribute__((cleanup(release_object)))
