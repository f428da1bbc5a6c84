#include "libexec/keeper/format.h"

#include <strings.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "libexec/keeper/gaps.h"
#include "libexec/keeper/git_error.h"
#include "libexec/keeper/keeper.h"

#define NOTES_NAME "%state"
#define NOTES_VERSION "version 1"

/* NTFS has short names, and HFS+ skips some invisible characters. */
static bool needs_mark(const char *name)
{
	return name[0] == '%' || strncasecmp(name, ".git", 4) == 0 ||
	       strncasecmp(name, "git~", 4) == 0 ||
	       (strchr(".\xe2\xef", name[0]) && strpbrk(name, "\xe2\xef"));
}

char *path_from_tree(const char *stored)
{
	char *const path = xstrdup(stored), *out = path;

	if (text_equal(stored, NOTES_NAME)) {
		free(path);
		return NULL;
	}
	for (const char *in = stored; *in; in++)
		if (*in != '%' || (in > stored && in[-1] != '/'))
			*out++ = *in;
	*out = '\0';
	return path;
}

static git_filemode_t git_mode(uint32_t mode)
{
	if (S_ISREG(mode))
		return mode & S_IXUSR ? GIT_FILEMODE_BLOB_EXECUTABLE : GIT_FILEMODE_BLOB;
	return S_ISDIR(mode) ? GIT_FILEMODE_TREE : GIT_FILEMODE_LINK;
}

static uint32_t usual_mode(git_filemode_t mode)
{
	return mode == GIT_FILEMODE_TREE   ? S_IFDIR | 0755
	       : mode == GIT_FILEMODE_LINK ? S_IFLNK | 0777
					   : (uint32_t)mode;
}

static int write_notes(git_repository *git, const struct entries *entries,
		       const struct strings *scope, git_oid *id)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	FILE *notes = open_memstream(&text, &size);

	if (!notes)
		return -1;
	(void)fprintf(notes, NOTES_VERSION "%c", 0);
	for (size_t i = 0; i < scope->count; i++)
		(void)fprintf(notes, "state %s%c", scope->item[i], 0);
	for (size_t i = 0; i < entries->count; i++) {
		const struct entry *entry = &entries->item[i];

		if (entry->gap)
			(void)fprintf(notes, "without %s %s%c", gaps[entry->gap].word, entry->path,
				      0);
		if (entry_is_kept(entry) && entry->mode != usual_mode(git_mode(entry->mode)))
			(void)fprintf(notes, "mode %04o %s%c", entry->mode & 07777, entry->path, 0);
	}
	return fclose(notes) != 0 ? -1 : git_blob_create_from_buffer(id, git, text, size);
}

/*
 * Writes the directory whose entries start at *next and with `prefix`, and moves *next past them.
 */
static int write_directory(git_repository *git, const struct entries *entries, size_t *next,
			   const char *prefix, const git_oid *notes, git_oid *id)
{
	git_treebuilder *builder = NULL;
	int result = git_treebuilder_new(&builder, git, NULL);

	for (const char *name; result == 0 && *next < entries->count &&
			       (name = text_after(entries->item[*next].path, prefix));) {
		const struct entry *entry = &entries->item[(*next)++];
		AUTO_FREE char *stored = xformat("%s%s", needs_mark(name) ? "%" : "", name);
		AUTO_FREE char *below = S_ISDIR(entry->mode) ? xformat("%s/", entry->path) : NULL;
		git_oid content = entry->id;

		if (below && entry_is_kept(entry))
			result = write_directory(git, entries, next, below, NULL, &content);
		if (result == 0 && entry_is_kept(entry))
			result = git_treebuilder_insert(NULL, builder, stored, &content,
							git_mode(entry->mode));
	}
	if (result == 0 && notes)
		result =
			git_treebuilder_insert(NULL, builder, NOTES_NAME, notes, GIT_FILEMODE_BLOB);
	if (result == 0)
		result = git_treebuilder_write(id, builder);
	git_treebuilder_free(builder);
	return result;
}

int tree_write(git_repository *git, const struct entries *entries, const struct strings *scope,
	       git_oid *id, struct error *err)
{
	git_oid notes;
	size_t next = 0;

	if (write_notes(git, entries, scope, &notes) < 0 ||
	    write_directory(git, entries, &next, "", &notes, id) < 0)
		return fail_git(err, "write the snapshot");
	return 0;
}

static int add_stored(const char *prefix, const git_tree_entry *stored, void *entries)
{
	AUTO_FREE char *name = xformat("%s%s", prefix, git_tree_entry_name(stored));
	char *path = path_from_tree(name);

	if (path)
		entries_add(entries, path, usual_mode(git_tree_entry_filemode(stored)))->id =
			*git_tree_entry_id(stored);
	return 0;
}

/* `kept` is how many entries there were, in order, before any was added here. */
static void read_gap(const char *text, struct entries *entries, size_t kept)
{
	for (enum gap gap = GAP_SIZE; gap < GAPS; gap++) {
		const char *rest = text_after(text, gaps[gap].word);

		if (!rest || rest[0] != ' ')
			continue;

		struct entry *entry =
			entries_find(&(struct entries){ entries->item, kept }, rest + 1);
		(entry ? entry : entries_add(entries, xstrdup(rest + 1), 0))->gap = gap;
	}
}

static int read_notes(const git_blob *notes, struct entries *entries, struct strings *scope,
		      struct error *err)
{
	const char *at = git_blob_rawcontent(notes), *end = at + git_blob_rawsize(notes), *rest;

	if (at == end || end[-1] || !text_equal(at, NOTES_VERSION))
		return fail(err, "that revision was written by another version of agentjail");
	const struct entries kept = *entries;
	for (; at < end; at += strlen(at) + 1) {
		struct entry *entry =
			(rest = text_after(at, "mode ")) && strlen(rest) > 5
				? entries_find(&(struct entries){ entries->item, kept.count },
					       rest + 5)
				: NULL;

		if (entry)
			entry->mode =
				(entry->mode & S_IFMT) | ((uint32_t)strtoul(rest, NULL, 8) & 07777);
		if ((rest = text_after(at, "state ")))
			strings_add(scope, rest);
		if ((rest = text_after(at, "without ")))
			read_gap(rest, entries, kept.count);
	}
	entries_sort(entries);
	return 0;
}

static int read_commit(git_repository *git, const git_oid *id, bool whole, struct entries *entries,
		       struct strings *scope, struct error *err)
{
	AUTO_OBJECT git_commit *commit = NULL;
	AUTO_OBJECT git_tree *tree = NULL;
	AUTO_OBJECT git_object *notes = NULL;

	if (git_commit_lookup(&commit, git, id) < 0 || git_commit_tree(&tree, commit) < 0 ||
	    git_object_lookup_bypath(&notes, (git_object *)tree, NOTES_NAME, GIT_OBJECT_BLOB) < 0 ||
	    (whole && git_tree_walk(tree, GIT_TREEWALK_PRE, add_stored, entries) < 0))
		return fail_git(err, "read that revision");
	entries_sort(entries);
	return read_notes((git_blob *)notes, entries, scope, err);
}

int tree_read(git_repository *git, const git_oid *id, struct entries *entries,
	      struct strings *scope, struct error *err)
{
	return read_commit(git, id, true, entries, scope, err);
}

int tree_read_gaps(git_repository *git, const git_oid *id, struct entries *entries,
		   struct error *err)
{
	AUTO_STRINGS struct strings scope = { 0 };

	return read_commit(git, id, false, entries, &scope, err);
}
