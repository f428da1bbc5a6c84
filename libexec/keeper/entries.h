/* The files of a state, as a list. */
#pragma once

#include <git2.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "lib/base/string_list.h"

/* Why an entry is not in a snapshot. For a link, why its target is not. */
enum gap { GAP_NONE, GAP_SIZE, GAP_COUNT, GAP_FULL, GAP_CLOSED, GAP_LINK, GAPS };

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

/* Takes over `path`. */
struct entry *entries_add(struct entries *entries, char *path, uint32_t mode);
void entries_sort(struct entries *entries);
struct entry *entries_find(const struct entries *entries, const char *path);
void entries_free(struct entries *entries);

/* Whether the path is, or lies beneath, one that the scope names. */
bool scope_holds(const struct strings *scope, const char *path);

#define AUTO_ENTRIES __attribute__((cleanup(entries_free)))

/* What SQLite adds to a database's name. Ends with NULL. */
extern const char *const journal_suffixes[];
