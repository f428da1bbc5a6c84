#include "libexec/keeper/history.h"

#include <string.h>
#include <time.h>

#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/text.h"
#include "lib/sys/json_output.h"
#include "libexec/keeper/format.h"
#include "libexec/keeper/gaps.h"
#include "libexec/keeper/git_error.h"
#include "libexec/keeper/repository.h"
#include "libexec/keeper/snapshot.h"

#define NAMES_SHOWN 20
#define NOW "now" /* as a revision */

static int compare_with_parent(git_repository *git, const git_commit *commit, git_diff **diff)
{
	AUTO_OBJECT git_commit *parent = NULL;
	AUTO_OBJECT git_tree *before = NULL;
	AUTO_OBJECT git_tree *after = NULL;
	git_diff_options options;

	if (git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION) < 0 ||
	    git_commit_tree(&after, commit) < 0 ||
	    (git_commit_parentcount(commit) &&
	     (git_commit_parent(&parent, commit, 0) < 0 || git_commit_tree(&before, parent) < 0)))
		return -1;
	/* One NUL must not keep a change out of sight. */
	options.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INCLUDE_TYPECHANGE;
	return git_diff_tree_to_tree(diff, git, before, after, &options);
}

static char *patch_text(git_diff *diff, size_t index)
{
	git_patch *patch = NULL;
	char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);
	const git_diff_line *line;

	if (out && git_patch_from_diff(&patch, diff, index) < 0)
		(void)fputs("@@ its lines could not be compared; use git show\n", out);
	for (size_t hunk = 0; patch && hunk < git_patch_num_hunks(patch); hunk++) {
		(void)fputs("@@\n", out);
		for (size_t i = 0; git_patch_get_line_in_hunk(&line, patch, hunk, i) == 0; i++) {
			const size_t length =
				line->content_len -
				(line->content_len && line->content[line->content_len - 1] == '\n');
			AUTO_FREE char *escaped = text_escape(line->content, length);

			if (strchr(" +-", line->origin))
				(void)fprintf(out, "%c%s\n", line->origin, escaped);
		}
	}
	git_patch_free(patch);
	return out && fclose(out) == 0 ? text : NULL;
}

static json_t *describe_changes(git_diff *diff, bool with_patches)
{
	json_t *changes = json_array();

	for (size_t i = 0; i < git_diff_num_deltas(diff); i++) {
		const git_diff_delta *delta = git_diff_get_delta(diff, i);
		AUTO_FREE char *path = path_from_tree(delta->new_file.path);
		AUTO_FREE char *patch = with_patches && path ? patch_text(diff, i) : NULL;

		if (path)
			json_array_append_new(
				changes, json_pack("{ss so ss*}", "change",
						   delta->status == GIT_DELTA_ADDED	? "added"
						   : delta->status == GIT_DELTA_DELETED ? "deleted"
											: "changed",
						   "path", json_text(path), "patch", patch));
	}
	return changes;
}

static json_t *describe_gaps(const struct entries *entries)
{
	json_t *all = json_array();

	for (size_t i = 0; i < entries->count; i++)
		json_array_append_new(all,
				      json_pack("{so ss}", "path", json_text(entries->item[i].path),
						"reason", gaps[entries->item[i].gap].reason));
	return all;
}

static json_t *describe(git_repository *git, const git_commit *commit, bool with_patches)
{
	const time_t when = git_commit_time(commit);
	git_diff *diff = NULL;
	char time[32] = "";
	struct tm parts;

	AUTO_ENTRIES struct entries left_out = { 0 };
	struct error ignored;

	/* A commit that someone has made by hand has no notes. */
	tree_read_gaps(git, git_commit_id(commit), &left_out, &ignored);
	if (compare_with_parent(git, commit, &diff) < 0)
		return NULL;
	if (gmtime_r(&when, &parts))
		(void)strftime(time, sizeof(time), "%Y-%m-%dT%H:%M:%SZ", &parts);

	json_t *entry = json_pack(
		"{ss ss so so so}", "commit", git_oid_tostr_s(git_commit_id(commit)), "time", time,
		"message", json_text(git_commit_message(commit)), "changes",
		describe_changes(diff, with_patches), "left_out", describe_gaps(&left_out));
	git_diff_free(diff);
	return entry;
}

static void print(const json_t *entry, bool whole, bool stored)
{
	const json_t *changes = json_object_get(entry, "changes"), *change;
	size_t index;

	printf("%.12s  %s  %s\n", stored ? json_get_text(entry, "commit") : NOW,
	       json_get_text(entry, "time"), json_get_text(entry, "message"));
	json_array_foreach(changes, index, change)
		if (whole || index < NAMES_SHOWN)
			printf("    %-8s%s\n%s", json_get_text(change, "change"),
			       json_get_text(change, "path"), json_get_text(change, "patch"));
	if (!whole && json_array_size(changes) > NAMES_SHOWN)
		printf("    and %zu more\n", json_array_size(changes) - NAMES_SHOWN);
	json_array_foreach(json_object_get(entry, "left_out"), index, change)
		if (whole || index < NAMES_SHOWN)
			printf("    without %s: %s\n", json_get_text(change, "path"),
			       json_get_text(change, "reason"));
	if (json_array_size(changes) + json_array_size(json_object_get(entry, "left_out")) == 0)
		puts(stored ? "    only modes, empty directories or the scope"
			    : "    no file has changed");
}

int history(const struct keeper *keeper, struct error *err)
{
	const bool one = keeper->order.revision[0];
	const bool stored = !text_equal(keeper->order.revision, NOW);
	AUTO_JSON json_t *all = json_array();
	git_oid id;

	if ((stored ? repository_resolve(keeper->git, one ? keeper->order.revision : BRANCH, &id,
					 err)
		    : snapshot_preview(keeper, &id, err)) < 0)
		return -1;
	for (bool more = true; more;) {
		AUTO_OBJECT git_commit *commit = NULL;
		AUTO_JSON json_t *entry = git_commit_lookup(&commit, keeper->git, &id) < 0
						  ? NULL
						  : describe(keeper->git, commit, one);

		if (!entry)
			return fail_git(err, "read the history");
		if (!stored)
			json_object_set_new(entry, "commit", json_null());
		if (keeper->order.json)
			json_array_append(all, entry);
		else
			print(entry, one, stored);
		more = !one && git_commit_parentcount(commit);
		if (more)
			id = *git_commit_parent_id(commit, 0);
	}
	if (keeper->order.json)
		json_print(json_incref(all));
	return 0;
}
