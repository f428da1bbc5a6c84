#include "libexec/keeper/rollback.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "lib/sys/json_file.h"
#include "libexec/keeper/format.h"
#include "libexec/keeper/gaps.h"
#include "libexec/keeper/git_error.h"
#include "libexec/keeper/obstacles.h"
#include "libexec/keeper/part.h"
#include "libexec/keeper/progress.h"
#include "libexec/keeper/repository.h"
#include "libexec/keeper/scan.h"
#include "libexec/keeper/snapshot.h"

#define INTENT_FILE REPOSITORY "/" ROLLBACK_NOTE
#define INTENT_VERSION 1

static int open_parent(const struct keeper *keeper, const char *path, const char **name)
{
	const char *slash = strrchr(path, '/');
	AUTO_FREE char *parent = xstrndup(path, slash ? (size_t)(slash - path) : 0);

	*name = slash ? slash + 1 : path;
	return open_beneath(keeper->workspace, parent, O_PATH | O_DIRECTORY);
}

/* A directory stays if anything is left in it: what is not state, or could not be kept. */
static int take_away(const struct keeper *keeper, const struct entry *entry)
{
	const char *name;
	AUTO_CLOSE int parent = open_parent(keeper, entry->path, &name);

	if (parent >= 0 && unlinkat(parent, name, S_ISDIR(entry->mode) ? AT_REMOVEDIR : 0) == 0)
		return 0;
	return errno == ENOTEMPTY ? 0 : -1;
}

static int put_back(const struct keeper *keeper, const struct entry *entry, struct error *err)
{
	const char *name;
	AUTO_CLOSE int parent = open_parent(keeper, entry->path, &name);
	AUTO_OBJECT git_blob *blob = NULL;
	AUTO_CLOSE int file = -1;
	int result = -1;

	if (!S_ISDIR(entry->mode) && git_blob_lookup(&blob, keeper->git, &entry->id) < 0)
		return fail_git(err, "read a stored file");

	AUTO_FREE char *target =
		S_ISLNK(entry->mode) ? xstrndup(git_blob_rawcontent(blob), git_blob_rawsize(blob))
				     : NULL;
	if (S_ISDIR(entry->mode))
		result = mkdirat(parent, name, 0700);
	else if (target)
		result = symlinkat(target, parent, name);
	else if ((file = openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) >=
			 0 &&
		 file_write_fd(file, git_blob_rawcontent(blob), git_blob_rawsize(blob)) == 0)
		result = fchmod(file, entry->mode & 07777);
	return result < 0 ? fail_errno(err, "restore %.200s", entry->path) : 0;
}

static int set_mode(const struct keeper *keeper, const struct entry *entry)
{
	AUTO_CLOSE int dir = open_beneath(keeper->workspace, entry->path, O_RDONLY | O_DIRECTORY);

	return dir < 0 ? -1 : fchmod(dir, entry->mode & 07777);
}

/* `known` has the ids of what is there. Without them, every file is written anew. */
static int apply(const struct keeper *keeper, const struct entries *wanted,
		 const struct strings *scope, const struct entries *known, struct error *err)
{
	AUTO_ENTRIES struct entries present = { 0 };

	if (entries_scan(keeper, scope, &present, err) < 0)
		return -1;
	for (size_t i = present.count; i--;) {
		struct entry *have = &present.item[i];
		const struct entry *read = entries_find(known, have->path),
				   *want = entries_find(wanted, have->path);

		have->id = read ? read->id : have->id;
		have->gap = read ? read->gap : have->gap;
		if (entry_stays(have, want))
			continue;
		if (take_away(keeper, have) < 0)
			return fail_errno(err, "remove %.200s", have->path);
		have->mode = 0;
		have->gap = GAP_NONE;
	}
	for (size_t i = 0; i < wanted->count; i++) {
		const struct entry *want = &wanted->item[i],
				   *have = entries_find(&present, want->path);
		const bool ours = scope_holds(scope, want->path);

		progress(keeper, "Restoring", i, wanted->count);
		if (entry_is_left_out(want))
			continue;
		/* Where a link led to the state, there may now be a directory that holds more. */
		if (!entry_stays(have, want) && put_back(keeper, want, err) < 0 &&
		    (ours || errno != EEXIST))
			return -1;
		if (S_ISDIR(want->mode) &&
		    (!entry_stays(have, want) || (ours && have->mode != want->mode)) &&
		    set_mode(keeper, want) < 0)
			return fail_errno(err, "restore %.200s", want->path);
	}
	progress(keeper, "Restoring", wanted->count, wanted->count);
	return syncfs(keeper->workspace) < 0 ? fail_errno(err, "write the workspace") : 0;
}

static int note(const json_t *intent, struct error *err)
{
	AUTO_FREE char *line = json_line(intent);

	return repository_put(ROLLBACK_NOTE, line, strlen(line), true) < 0
		       ? fail_errno(err, "note the rollback")
		       : 0;
}

/*
 * Once the branch has moved, HEAD~1 means another commit, and only the note knows which was meant.
 */
static int keep_present(const struct keeper *keeper, const struct strings *scope, json_t *intent,
			struct entries *present, git_oid *before, struct kept *kept,
			struct error *err)
{
	git_oid first = { { 0 } }, head = { { 0 } };

	git_reference_name_to_id(&first, keeper->git, BRANCH);

	const int taken = snapshot(keeper, scope, "Before a rollback", true, &head, present, err);
	git_reference_name_to_id(&head, keeper->git, BRANCH);
	kept->unfinished = kept->unfinished || taken >= 0 || !git_oid_equal(&first, &head);
	if (taken < 0)
		return fail_within(
			err,
			json_object_get(intent, "before")
				? "the rollback is half done, and what is there now could not be "
				  "kept"
				: "nothing was changed, since what is there could not be kept");
	*before = head;
	return 0;
}

/* SQLite would replay a journal that is there now into the restored database. */
static void add_journals(const struct entries *present, struct strings *scope)
{
	for (size_t i = 0, count = scope->count; i < count; i++) {
		for (const char *const *suffix = journal_suffixes; *suffix; suffix++) {
			AUTO_FREE char *path = xformat("%s%s", scope->item[i], *suffix);

			if (entries_find(present, path))
				strings_add(scope, path);
		}
	}
	strings_sort(scope);
}

/* Says what stays as it was, since it was not kept then or cannot be kept now. */
static void describe_leftovers(const struct entries *wanted, const struct strings *scope,
			       struct entries *after, struct error *text)
{
	for (size_t i = 0; i < after->count; i++) {
		struct entry *entry = &after->item[i];
		const struct entry *want = entries_find(wanted, entry->path);

		entry->gap = want && want->gap		       ? want->gap
			     : scope_holds(scope, entry->path) ? entry->gap
							       : GAP_NONE;
	}
	gaps_describe(after, text);
}

static int carry_out(const struct keeper *keeper, json_t *intent, struct kept *kept,
		     struct error *err)
{
	AUTO_ENTRIES struct entries wanted = { 0 };
	AUTO_ENTRIES struct entries before = { 0 };
	AUTO_ENTRIES struct entries after = { 0 };
	AUTO_STRINGS struct strings scope = { 0 };
	AUTO_STRINGS struct strings both = { 0 };
	const char *target = json_get_text(intent, "target");
	AUTO_FREE char *message = xformat(
		"Roll back %sto %.12s",
		json_array_size(json_object_get(intent, "paths")) ? "some paths " : "", target);
	git_oid id;

	kept->unfinished = json_object_get(intent, "before") != NULL;
	if (repository_resolve(keeper->git, target, &id, err) < 0 ||
	    tree_read(keeper->git, &id, &wanted, &scope, err) < 0)
		return -1;
	/* The revision may have another scope than today's, and what it overwrites must be kept. */
	for (size_t i = 0; i < scope.count + keeper->scope.count; i++)
		strings_add(&both,
			    i < scope.count ? scope.item[i] : keeper->scope.item[i - scope.count]);
	strings_sort(&both);
	if (json_array_size(json_object_get(intent, "paths")))
		part_narrow(json_object_get(intent, "paths"), &wanted, &scope);
	if (keep_present(keeper, &both, intent, &before, &id, kept, err) < 0)
		return -1;
	add_journals(&before, &scope);
	if (!json_object_get(intent, "before")) {
		if (obstacles_check(keeper, &wanted, &scope, &before, err) < 0) {
			kept->unfinished = false;
			return fail_within(err, "nothing was changed");
		}
		json_object_set_new(intent, "before", json_string(git_oid_tostr_s(&id)));
		if (note(intent, err) < 0)
			return -1;
	}
	if (apply(keeper, &wanted, &scope, &before, err) < 0 ||
	    snapshot(keeper, &both, message, true, &id, &after, err) < 0)
		return fail_within(err, "the rollback is half done; mend this and run it again");
	*kept = (struct kept){ .changed = true };
	describe_leftovers(&wanted, &scope, &after, &kept->left_out);
	text_copy(kept->commit, sizeof(kept->commit), target);
	text_copy(kept->before, sizeof(kept->before), json_get_text(intent, "before"));
	return 0;
}

/* Sync the removal: after a crash, a note that came back would undo the agent's later work. */
void rollback_forget(void)
{
	AUTO_CLOSE int dir = open(REPOSITORY, O_RDONLY | O_CLOEXEC);

	if (unlink(INTENT_FILE) == 0)
		fsync(dir);
}

static int conclude(const struct keeper *keeper, json_t *intent, struct kept *kept,
		    struct error *err)
{
	const int result = carry_out(keeper, intent, kept, err);

	if (!kept->unfinished)
		rollback_forget();
	return result;
}

static json_t *list_paths(const struct keeper *keeper)
{
	json_t *paths = keeper->only.count ? json_array() : NULL;

	for (size_t i = 0; i < keeper->only.count; i++)
		json_array_append_new(paths, json_string(keeper->only.item[i]));
	return paths;
}

int rollback(const struct keeper *keeper, struct kept *kept, struct error *err)
{
	git_oid target;

	if (repository_resolve(keeper->git, keeper->order.revision, &target, err) < 0)
		return -1;

	AUTO_JSON json_t *intent = json_pack(
		"{si so* so ss}", "version", INTENT_VERSION, "paths", list_paths(keeper),
		"revision", json_text(keeper->order.cause), "target", git_oid_tostr_s(&target));
	return note(intent, err) < 0 ? -1 : conclude(keeper, intent, kept, err);
}

int rollback_resume(const struct keeper *keeper, struct kept *kept, struct error *err)
{
	AUTO_CLOSE int file = open(INTENT_FILE, O_RDONLY | O_CLOEXEC);

	if (file < 0 && errno == ENOENT)
		return 0;
	kept->unfinished = true;

	AUTO_JSON json_t *intent = json_read_versioned(file, ROLLBACK_NOTE, INTENT_VERSION, err);
	if (!intent || conclude(keeper, intent, kept, err) < 0)
		return -1;
	/* HEAD~1 no longer means what it did when that command was first given. */
	AUTO_JSON json_t *paths = list_paths(keeper);
	const json_t *noted = json_object_get(intent, "paths");
	return keeper->order.task == KEEPER_ROLLBACK &&
	       (paths == noted || json_equal(paths, noted)) &&
	       text_equal(json_get_text(intent, "revision"), keeper->order.cause);
}

int restore(const struct keeper *keeper, struct kept *kept, struct error *err)
{
	AUTO_ENTRIES struct entries wanted = { 0 };
	AUTO_STRINGS struct strings scope = { 0 };
	git_oid id;

	if (repository_resolve(keeper->git, keeper->order.revision, &id, err) < 0 ||
	    tree_read(keeper->git, &id, &wanted, &scope, err) < 0)
		return -1;
	git_oid_tostr(kept->commit, sizeof(kept->commit), &id);
	gaps_describe(&wanted, &kept->left_out);
	return apply(keeper, &wanted, &scope, &(struct entries){ 0 }, err);
}
