#include "cli/project/trees.h"

#include <stdio.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json.h"
#include "lib/base/text.h"

/* ":MODE MODE ID ID STATUS" and a path for each file, and then "ADDED\tREMOVED\tPATH" for each. */
int differences_parse(struct differences *all)
{
	char *at = all->text.data, *const end = at + all->text.size;

	while (at < end && *at == ':') {
		struct difference one = { .path = at + strlen(at) + 1 };
		char *rest;

		one.before = (unsigned)strtoul(at + 1, &rest, 8);
		one.after = (unsigned)strtoul(rest, &rest, 8);
		if (one.path >= end || !*rest || !(rest = strchr(rest + 1, ' ')) ||
		    !strchr(rest + 1, ' '))
			return -1;
		one.id = rest + 1;
		*strchr(rest + 1, ' ') = '\0';
		all->item = xgrow(all->item, all->count, sizeof(one));
		all->item[all->count++] = one;
		at += one.path - at + (ptrdiff_t)strlen(one.path) + 1;
	}
	for (size_t i = 0; i < all->count; i++, at += strlen(at) + 1) {
		if (at >= end || !strchr(at, '\t'))
			return -1;
		all->item[i].binary = *at == '-';
		all->item[i].added = strtoul(at, NULL, 10);
		all->item[i].removed =
			all->item[i].binary ? 0 : strtoul(strchr(at, '\t'), NULL, 10);
	}
	return 0;
}

int trees_compare(const struct project *project, const char *before, const char *after,
		  const struct strings *paths, struct differences *all, struct error *err)
{
	if (git_run(project,
		    (struct git_call){ ARGV("diff-tree", "-r", "-z", "--no-renames", "--raw",
					    "--numstat", before, after),
				       paths, .output = &all->text },
		    err) < 0)
		return -1;
	return differences_parse(all) < 0
		       ? fail(err, "git diff-tree gave an answer of another form")
		       : 0;
}

void differences_free(struct differences *all)
{
	free(all->item);
	bytes_free(&all->text);
	*all = (struct differences){ 0 };
}

void edits_add(struct bytes *edits, unsigned mode, const char *id, const char *path)
{
	AUTO_FREE char *record = xformat("%o %s\t%s", mode, id, path);

	bytes_add_record(edits, record);
}

/* To make room for a directory, git drops a file of that name, and the other way round. */
static int check_removals(const struct project *project, const char *tree, const char *edited,
			  const struct bytes *edits, struct error *err)
{
	AUTO_DIFFERENCES struct differences all = { 0 };
	AUTO_JSON json_t *meant = json_object();

	if (trees_compare(project, tree, edited, NULL, &all, err) < 0)
		return -1;
	FOR_EACH_RECORD(record, edits)
		json_object_set_new_nocheck(meant, strchrnul(record, '\t') + 1, json_true());
	for (const struct difference *one = all.item; one < all.item + all.count; one++)
		if (!one->after && !json_object_get(meant, one->path))
			return fail(err, "that would also remove %.200s; choose it too", one->path);
	return 0;
}

char *trees_edit(const struct project *project, const char *tree, const struct bytes *edits,
		 const struct bytes *patch, struct error *err)
{
	if (git_run(project, (struct git_call){ ARGV("read-tree", tree), .scratch_index = true },
		    err) < 0 ||
	    git_run(project,
		    (struct git_call){ ARGV("update-index", "-z", "--index-info"),
				       .scratch_index = true, .input = edits },
		    err) < 0 ||
	    (patch && patch->size &&
	     git_run(project,
		     (struct git_call){ ARGV("apply", "--cached", "--whitespace=nowarn"),
					.scratch_index = true, .input = patch },
		     err) < 0))
		return NULL;

	AUTO_FREE char *edited = git_line(
		project, (struct git_call){ ARGV("write-tree"), .scratch_index = true }, err);
	return edited && check_removals(project, tree, edited, edits, err) == 0 ? xstrdup(edited)
										: NULL;
}

char *trees_take(const struct project *project, const char *tree, const char *other,
		 const struct strings *paths, struct error *err)
{
	AUTO_DIFFERENCES struct differences all = { 0 };
	AUTO_BYTES struct bytes edits = { 0 };

	if (trees_compare(project, tree, other, paths, &all, err) < 0)
		return NULL;
	for (size_t i = 0; i < all.count; i++)
		edits_add(&edits, all.item[i].after, all.item[i].id, all.item[i].path);
	return trees_edit(project, tree, &edits, NULL, err);
}

/* Its label is a ref, since git writes that name into the markers. */
static int name_side(const struct project *project, const char *base, struct side side,
		     struct error *err)
{
	AUTO_FREE char *commit = git_commit(project, side.tree, ARGV(base), err);
	AUTO_FREE char *ref = xformat("refs/%s", side.label);

	return commit ? git_set_ref(project, ref, commit, err) : -1;
}

static char *id_at(const struct project *project, const char *tree, const char *path,
		   struct error *err)
{
	AUTO_FREE char *name = xformat("%s:%s", tree, path);

	return git_resolve(project, name, err);
}

/* One side of a conflict: "MODE ID STAGE\tPATH". */
struct stage {
	unsigned mode, number;
	char id[65];
	const char *path;
};

static bool read_stage(const char *record, struct stage *stage)
{
	char *rest;

	stage->mode = (unsigned)strtoul(record, &rest, 8);
	stage->path = strchr(record, '\t');
	if (!stage->path || stage->path - rest < 4 ||
	    (size_t)(stage->path - rest) > sizeof(stage->id) + 2)
		return false;
	text_copy(stage->id, (size_t)(stage->path - rest) - 2, rest + 1);
	stage->number = (unsigned)(stage->path++ [-1] - '0');
	return true;
}

/* Of binaries and links, git keeps only ours. */
static int keep_theirs(const struct project *project, const char *merged, const struct stage *ours,
		       const struct stage *theirs, const char *label, struct bytes *edits,
		       struct error *err)
{
	AUTO_FREE char *kept = id_at(project, merged, ours->path, err);
	AUTO_FREE char *name = xformat("%s~%s", ours->path, label);

	if (!kept || !text_equal(kept, ours->id) || text_equal(kept, theirs->id))
		return kept ? 0 : -1;
	for (;; xappend(&name, "~")) {
		AUTO_FREE char *taken = id_at(project, merged, name, err);

		if (!taken)
			return -1;
		if (!taken[0])
			break;
	}
	edits_add(edits, theirs->mode, theirs->id, name);
	return 0;
}

char *trees_merge(const struct project *project, const char *base, struct side ours,
		  struct side theirs, struct strings *conflicts, struct error *err)
{
	AUTO_FREE char *root = git_commit(project, base, ARGV(""), err);
	AUTO_BYTES struct bytes output = { 0 }, edits = { 0 };
	struct stage stage, last = { 0 };

	if (!root || name_side(project, root, ours, err) < 0 ||
	    name_side(project, root, theirs, err) < 0 ||
	    git_run(project,
		    (struct git_call){ ARGV("merge-tree", "--write-tree", "--no-messages", "-z",
					    ours.label, theirs.label),
				       .output = &output, .tolerated = 1 },
		    err) < 0)
		return NULL;
	FOR_EACH_RECORD(record, &output) {
		if (!read_stage(record, &stage))
			continue;
		strings_add(conflicts, stage.path);
		if (stage.number == 3 && last.number == 2 && text_equal(stage.path, last.path) &&
		    keep_theirs(project, output.data, &last, &stage, theirs.label, &edits, err) < 0)
			return NULL;
		last = stage;
	}
	strings_sort(conflicts);
	return edits.size ? trees_edit(project, output.data, &edits, NULL, err)
			  : xstrdup(output.data);
}
