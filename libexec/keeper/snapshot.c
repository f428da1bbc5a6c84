

#include "libexec/keeper/snapshot.h"

#include <git2/sys/mempack.h>
#include <git2/sys/repository.h>
#include <string.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/proto/message.h"
#include "lib/sys/file.h"
#include "lib/sys/presence.h"
#include "libexec/keeper/cache.h"
#include "libexec/keeper/format.h"
#include "libexec/keeper/gaps.h"
#include "libexec/keeper/git_error.h"
#include "libexec/keeper/progress.h"
#include "libexec/keeper/repository.h"
#include "libexec/keeper/scan.h"
#include "libexec/keeper/scope.h"

/* For more objects than this, one sync of the filesystem is quicker than one for each. */
#define FEW_OBJECTS 64

/* Returns 0 for a file that has gone or become something else meanwhile. */
static int read_content(const struct keeper *keeper, const struct entry *entry, uint64_t *room,
			char **content, size_t *length)
{
	const bool link = S_ISLNK(entry->mode);
	AUTO_CLOSE int file = open_beneath(keeper->workspace, entry->path,
					   link ? O_PATH | O_NOFOLLOW : O_RDONLY | O_NONBLOCK);
	struct stat status;
	ssize_t got = 1;

	if (file < 0 || fstat(file, &status) < 0)
		return means_absent(errno) || errno == ENXIO ? 0 : -1;
	if ((status.st_mode & S_IFMT) != (entry->mode & S_IFMT))
		return 0;
	errno = EFBIG;
	if ((uint64_t)status.st_size > *room)
		return -1;
	*room -= (uint64_t)status.st_size;
	*content = xcalloc((size_t)status.st_size + 1, 1);
	if (link)
		return (got = readlinkat(file, "", *content, (size_t)status.st_size)) < 0
			       ? -1
			       : (*length = (size_t)got, 1);
	/* A write through a mapping moves the ctime only if the page is clean. */
	sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE);
	while (*length < (size_t)status.st_size &&
	       (got = read(file, *content + *length, (size_t)status.st_size - *length)) > 0)
		*length += (size_t)got;
	return got < 0 ? -1 : 1;
}

static bool is_unread(const struct entry *entry)
{
	return entry_is_kept(entry) && !S_ISDIR(entry->mode) && git_oid_is_zero(&entry->id);
}

static int read_files(const struct keeper *keeper, struct entries *entries, struct error *err)
{
	/* Links are not held to the cap, and each is short. */
	uint64_t room = STATE_BYTES_MAX + (uint64_t)STATE_ENTRIES_MAX * PATH_MAX;

	for (size_t i = 0; i < entries->count; i++) {
		struct entry *entry = &entries->item[i];
		size_t length = 0;

		progress(keeper, "Reading", i, entries->count);
		if (!is_unread(entry))
			continue;

		const int found = read_content(keeper, entry, &room, &entry->content, &length);
		if (found < 0 && errno != EACCES)
			return fail_errno(err, "read %.200s", entry->path);
		entry->gap = found < 0 ? GAP_CLOSED : entry->gap;
		entry->mode = found ? entry->mode : 0;
		entry->size = length;
	}
	progress(keeper, "Reading", entries->count, entries->count);
	return 0;
}

static int store_files(const struct keeper *keeper, struct entries *entries, size_t unread,
		       struct error *err)
{
	size_t done = 0;

	for (size_t i = 0; i < entries->count; i++) {
		struct entry *entry = &entries->item[i];

		if (!is_unread(entry))
			continue;
		progress(keeper, "Storing", done++, unread);
		if (git_blob_create_from_buffer(&entry->id, keeper->git, entry->content,
						entry->size) < 0)
			return fail_git(err, "store a file");
	}
	progress(keeper, "Storing", unread, unread);
	return 0;
}

static int make_commit(git_repository *git, const git_tree *tree, const git_commit *parent,
		       const char *message, git_oid *id)
{
	git_signature *author = NULL;
	int result = git_signature_now(&author, "agentjail", "agentjail@localhost");

	if (result == 0)
		result = git_commit_create_v(id, git, NULL, author, author, NULL, message, tree,
					     parent ? 1 : 0, parent);
	git_signature_free(author);
	return result;
}

/* The branch moves last, and only once all that it leads to is on the disk. */
static int commit(const struct keeper *keeper, const git_oid *tree_id, const char *message,
		  bool synced, git_oid *head, struct error *err)
{
	AUTO_CLOSE int dir = open(REPOSITORY, O_RDONLY | O_CLOEXEC);
	AUTO_OBJECT git_commit *parent = NULL;
	AUTO_OBJECT git_tree *tree = NULL;

	if ((!git_oid_is_zero(head) && git_commit_lookup(&parent, keeper->git, head) < 0) ||
	    git_tree_lookup(&tree, keeper->git, tree_id) < 0)
		return fail_git(err, "read the last snapshot");
	if (parent && git_oid_equal(git_commit_tree_id(parent), tree_id))
		return 0;
	if (make_commit(keeper->git, tree, parent, message, head) < 0)
		return fail_git(err, "commit");

	AUTO_FREE char *line = xformat("%s\n", git_oid_tostr_s(head));
	if ((!synced && syncfs(dir) < 0) || repository_put(BRANCH, line, strlen(line), true) < 0)
		return fail_errno(err, "commit");
	return 1;
}

static int scan(const struct keeper *keeper, struct strings *scope, struct entries *entries,
		struct error *err)
{
	do {
		entries_free(entries);
		if (entries_scan(keeper, scope, entries, err) < 0)
			return -1;
	} while (scope_widen(keeper, entries, scope));
	return 0;
}

/* Reads the files while the account's jails are paused, so that all are of one instant. */
static int capture(const struct keeper *keeper, struct strings *scope, bool thorough, bool full,
		   const git_oid *head, struct entries *entries, struct error *err)
{
	struct message paused;

	if (message_send_bare(PARENT_FD, MSG_PAUSE) < 0)
		return fail_errno(err, "have the jails paused");
	if (message_expect(PARENT_FD, MSG_OK, "the keeper's caller", -1, &paused, err) < 0)
		return -1;

	int result = scan(keeper, scope, entries, err);
	if (result == 0 && !thorough)
		cache_apply(entries, scope, head);
	if (result == 0 && full)
		gaps_fit(entries, CHANGES_WHEN_FULL, GAP_FULL);
	if (result == 0)
		result = read_files(keeper, entries, err);
	if (message_send_bare(PARENT_FD, MSG_RESUME) < 0)
		return fail_errno(err, "let the jails go on");
	return result;
}

int snapshot(const struct keeper *keeper, const struct strings *named, const char *message,
	     bool thorough, git_oid *head, struct entries *entries, struct error *err)
{
	AUTO_STRINGS struct strings wide = { 0 };
	struct strings *scope = &wide;
	const int found = git_reference_name_to_id(head, keeper->git, BRANCH);
	size_t unread = 0;
	git_oid tree;

	if (found < 0 && found != GIT_ENOTFOUND)
		return fail_git(err, "read the last snapshot");
	if (found < 0)
		*head = (git_oid){ { 0 } };
	for (size_t i = 0; i < named->count; i++)
		strings_add(scope, named->item[i]);
	if (scan(keeper, scope, entries, err) < 0)
		return -1;
	if (!thorough && cache_apply(entries, scope, head))
		return 0;

	const uint64_t size = repository_survey();
	if (size > REPOSITORY_BYTES_MAX && !thorough)
		return fail(
			err,
			"the repository has reached 2G; move %s/%s.git aside to start a new one",
			HISTORY_DIR, keeper->order.account);
	if (capture(keeper, scope, thorough, size > REPOSITORY_BYTES_FULL && !thorough, head,
		    entries, err) < 0)
		return -1;
	for (size_t i = 0; i < entries->count; i++)
		unread += is_unread(&entries->item[i]);

	const bool few = unread <= FEW_OBJECTS;
	if (git_libgit2_opts(GIT_OPT_ENABLE_FSYNC_GITDIR, few) < 0)
		return fail_git(err, "have each object written to the disk");
	if (store_files(keeper, entries, unread, err) < 0 ||
	    tree_write(keeper->git, entries, scope, &tree, err) < 0)
		return -1;

	const int committed = commit(keeper, &tree, message, few, head, err);
	if (committed >= 0)
		cache_write(entries, scope, head);
	return committed;
}

static int write_to_memory(git_repository *git)
{
	git_odb_backend *memory;
	git_odb *store = NULL;
	int result = git_repository_odb(&store, git);

	if (result == 0 && (result = git_mempack_new(&memory)) == 0)
		result = git_odb_add_backend(store, memory, INT_MAX);
	git_odb_free(store);
	return result;
}

int snapshot_preview(const struct keeper *keeper, git_oid *id, struct error *err)
{
	AUTO_ENTRIES struct entries entries = { 0 };
	AUTO_STRINGS struct strings scope = { 0 };
	AUTO_OBJECT git_commit *parent = NULL;
	AUTO_OBJECT git_tree *tree = NULL;

	if (git_reference_name_to_id(id, keeper->git, BRANCH) < 0 ||
	    git_commit_lookup(&parent, keeper->git, id) < 0 || write_to_memory(keeper->git) < 0)
		return fail_git(err, "read the last snapshot");
	for (size_t i = 0; i < keeper->scope.count; i++)
		strings_add(&scope, keeper->scope.item[i]);
	if (scan(keeper, &scope, &entries, err) < 0)
		return -1;
	cache_apply(&entries, &scope, id);
	if (read_files(keeper, &entries, err) < 0 ||
	    store_files(keeper, &entries, entries.count, err) < 0 ||
	    tree_write(keeper->git, &entries, &scope, id, err) < 0)
		return -1;
	if (git_tree_lookup(&tree, keeper->git, id) < 0 ||
	    make_commit(keeper->git, tree, parent, "Since the last snapshot", id) < 0)
		return fail_git(err, "compare with the last snapshot");
	return 0;
}
