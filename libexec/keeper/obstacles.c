#include "libexec/keeper/obstacles.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "lib/sys/presence.h"
#include "libexec/keeper/gaps.h"
#include "libexec/keeper/git_error.h"
#include "libexec/keeper/scope.h"

#define ADVICE "; mend that, or use \"agentjail reset\""

/* Other ids are not in our user namespace, and we have no power over their files. */
static bool is_ours(const struct keeper *keeper, const struct statx *status)
{
	return status->stx_uid == keeper->order.uid ||
	       status->stx_uid - keeper->order.base < RANGE_SIZE;
}

/* Returns 1, or 0 if it is not there. */
static int examine(const struct keeper *keeper, const char *path, struct statx *status,
		   struct error *err)
{
	AUTO_CLOSE int place = open_beneath(keeper->workspace, path, O_PATH | O_NOFOLLOW);

	if (place < 0 && means_absent(errno))
		return 0;
	if (place < 0 || statx(place, "", AT_EMPTY_PATH, STATX_BASIC_STATS, status) < 0)
		return fail_errno(err, "examine %.200s", path);
	if (status->stx_attributes & (STATX_ATTR_IMMUTABLE | STATX_ATTR_APPEND))
		return fail(err, "%.200s is immutable or append-only" ADVICE, path);
	return 1;
}

/* For making, replacing or removing it. */
static int check_entry(const struct keeper *keeper, const char *path, struct error *err)
{
	const char *slash = strrchr(path, '/');
	AUTO_FREE char *parent = slash ? xstrndup(path, (size_t)(slash - path)) : xstrdup(".");
	struct statx above = { 0 }, entry = { 0 };
	const int has_parent = examine(keeper, parent, &above, err);
	const int exists = has_parent <= 0 ? has_parent : examine(keeper, path, &entry, err);

	if (exists < 0)
		return -1;
	if (has_parent && S_ISDIR(above.stx_mode) &&
	    (faccessat2(keeper->workspace, parent, W_OK | X_OK, AT_EACCESS) < 0 ||
	     (exists && above.stx_mode & S_ISVTX && !is_ours(keeper, &above) &&
	      !is_ours(keeper, &entry))))
		return fail(err,
			    "%.200s is another user's, and the account cannot change it" ADVICE,
			    parent);
	return 0;
}

static int check_mode(const struct keeper *keeper, const char *path, struct error *err)
{
	struct statx status = { 0 };
	const int exists = examine(keeper, path, &status, err);

	if (exists > 0 && !is_ours(keeper, &status))
		return fail(err,
			    "%.200s is another user's, and the account cannot change it" ADVICE,
			    path);
	return exists;
}

/* An earlier release kept a link without what it led to. */
static int check_link(const struct keeper *keeper, const struct entry *link,
		      const struct strings *scope, struct error *err)
{
	AUTO_OBJECT git_blob *blob = NULL;

	if (git_blob_lookup(&blob, keeper->git, &link->id) < 0)
		return fail_git(err, "read a stored link");

	AUTO_FREE char *target = xstrndup(git_blob_rawcontent(blob), git_blob_rawsize(blob));
	AUTO_FREE char *path = scope_follow(keeper, link->path, target);
	for (size_t i = 0; path && i < scope->count; i++)
		if (text_equal(path, ".") || path_within(scope->item[i], path))
			return 0;
	if (path && !scope_holds(scope, path))
		return fail(err,
			    "that revision has the link %.200s, but not %.200s, to which it leads; "
			    "use \"agentjail reset\"",
			    link->path, path);
	return 0;
}

int obstacles_check(const struct keeper *keeper, const struct entries *wanted,
		    const struct strings *scope, const struct entries *present, struct error *err)
{
	for (size_t i = 0; i < present->count; i++) {
		const struct entry *have = &present->item[i],
				   *want = entries_find(wanted, have->path);

		if (!want && !scope_holds(scope, have->path))
			continue;
		if (entry_is_left_out(have) && want && !entry_is_left_out(want))
			return fail(err, "%.200s would be lost, since %s" ADVICE, have->path,
				    gaps[have->gap].reason);
		if (entry_stays(have, want)) {
			if (want && S_ISDIR(want->mode) && !entry_is_left_out(want) &&
			    have->mode != want->mode && scope_holds(scope, have->path) &&
			    check_mode(keeper, have->path, err) < 0)
				return -1;
			continue;
		}
		for (size_t j = i + 1;
		     want && j < present->count && path_within(present->item[j].path, have->path);
		     j++)
			if (entry_is_left_out(&present->item[j]))
				return fail(err, "%.200s would be lost, since %s" ADVICE,
					    present->item[j].path,
					    gaps[present->item[j].gap].reason);
		if (check_entry(keeper, have->path, err) < 0)
			return -1;
	}
	for (size_t i = 0; i < wanted->count; i++) {
		const struct entry *want = &wanted->item[i];

		if ((S_ISLNK(want->mode) && !want->gap &&
		     check_link(keeper, want, scope, err) < 0) ||
		    (!entry_is_left_out(want) && !entries_find(present, want->path) &&
		     check_entry(keeper, want->path, err) < 0))
			return -1;
	}
	return 0;
}
