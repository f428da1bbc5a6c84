/* Runs the lender's git, so that it starts no hook, filter or program of the project's. */
#pragma once

#include <sys/types.h>

#include "cli/project/store.h"
#include "lib/sys/spawn.h"

#define GIT_OUTPUT_MAX ((size_t)256 * 1024 * 1024)

/* Bytes that may hold NULs, with one more after them. */
struct bytes {
	char *data;
	size_t size;
};

void bytes_add(struct bytes *bytes, const char *data, size_t size);

/* Adds the text and its NUL. */
void bytes_add_record(struct bytes *bytes, const char *text);

void bytes_free(struct bytes *bytes);

#define AUTO_BYTES __attribute__((cleanup(bytes_free)))

#define FOR_EACH_RECORD(record, bytes)                                                             \
	for (const char *(record) = (bytes)->data;                                                 \
	     (record) && (record) < (bytes)->data + (bytes)->size; (record) += strlen(record) + 1)

enum git_place {
	IN_STORE,	 /* with her directory as its work tree, and none of her configuration */
	IN_STORE_AS_HER, /* with her global configuration, for what she ignores and whom she trusts
			  */
	IN_HERS,	 /* her own repository */
};

struct git_call {
	const char *const *argv;
	const struct strings *paths; /* they follow "--"; may be NULL */
	enum git_place place;
	bool scratch_index;
	const struct bytes *input;
	struct bytes *output;
	int from, to;  /* descriptors in place of those two, unless 0 */
	int tolerated; /* the highest exit status that is no failure */
	bool progress; /* its stderr is ours */
};

/* Returns the exit status. */
int git_run(const struct project *project, struct git_call call, struct error *err);

/* The first line of its output, which may be empty. Allocated, or NULL. */
char *git_line(const struct project *project, struct git_call call, struct error *err);

#define GIT(...) ((struct git_call){ .argv = ARGV(__VA_ARGS__), .place = IN_STORE })
#define HER_GIT(...) ((struct git_call){ .argv = ARGV(__VA_ARGS__), .place = IN_HERS })

/* The id of a revision, or "" if there is none. Allocated, or NULL. */
char *git_resolve(const struct project *project, const char *revision, struct error *err);

/* A commit of the tree that `tree` leads to. `parents` ends with NULL, and may hold "". Allocated.
 */
char *git_commit(const struct project *project, const char *tree, const char *const *parents,
		 struct error *err);

int git_set_ref(const struct project *project, const char *ref, const char *commit,
		struct error *err);

/* Takes out of our environment what would have git, ssh or a pager come from the project. */
void git_distrust(const char *dir);
