#include "libexec/keeper/scan.h"

#include <sys/param.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/presence.h"
#include "libexec/keeper/gaps.h"

/* A file that is this new could change again without a new ctime. */
#define SETTLED_NS 100000000

struct scan {
	const struct strings *scope;
	struct entries *entries;
	size_t promised; /* the entries of all directories that have been listed */
	uint64_t started_ns;
};

/* The next component of each named path that leads through this directory. */
static void list_leads(const struct strings *scope, const char *prefix, struct strings *names)
{
	for (size_t i = 0; i < scope->count; i++) {
		const char *rest = text_after(scope->item[i], prefix);

		if (rest)
			strings_take(names, xstrndup(rest, strcspn(rest, "/")));
	}
	strings_sort(names);
}

static uint64_t nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static int scan_directory(struct scan *scan, int dir, const char *prefix, bool whole, int depth,
			  struct error *err);

/* What goes away meanwhile is not there. */
static int scan_entry(struct scan *scan, int dir, const char *prefix, const char *name, bool whole,
		      int depth, struct error *err)
{
	struct stat status;

	if (fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : fail_errno(err, "examine %.200s%s", prefix, name);

	/* Not by xformat(), which is slow enough to show in the time of a login. */
	char *path = xcalloc(strlen(prefix) + strlen(name) + 1, 1);
	stpcpy(stpcpy(path, prefix), name);

	struct entry *entry = entries_add(scan->entries, path, status.st_mode);
	whole = whole || scope_holds(scan->scope, entry->path);
	entry->stamp = (struct stamp){ status.st_ino, (uint64_t)status.st_size,
				       nanoseconds(status.st_ctim) };
	if (entry->stamp.changed_ns + SETTLED_NS > scan->started_ns || S_ISDIR(status.st_mode))
		entry->stamp = (struct stamp){ 0 };
	entry->size = (uint64_t)status.st_size;
	if (!S_ISDIR(status.st_mode))
		return 0;

	const size_t place = scan->entries->count - 1;
	AUTO_FREE char *below = xformat("%s/", entry->path);
	AUTO_CLOSE int inner = open_beneath(dir, name, O_PATH | O_DIRECTORY);
	if (inner < 0)
		return means_absent(errno) ? 0 : fail_errno(err, "open %.200s", below);

	const int gap = scan_directory(scan, inner, below, whole, depth + 1, err);
	if (gap > 0)
		scan->entries->item[place].gap = (enum gap)gap;
	return MIN(gap, 0);
}

/* Returns the reason for which the whole directory is left out, or GAP_NONE. */
static int scan_directory(struct scan *scan, int dir, const char *prefix, bool whole, int depth,
			  struct error *err)
{
	AUTO_STRINGS struct strings names = { 0 };

	if (faccessat2(dir, ".", whole ? R_OK | X_OK : X_OK, AT_EACCESS) < 0 && errno == EACCES)
		return GAP_CLOSED;
	if (!whole)
		list_leads(scan->scope, prefix, &names);
	else if (dir_list(dir, ".", &names) < 0 && errno != ENOENT)
		return fail_errno(err, "read %.200s", prefix);
	if (whole && names.count &&
	    (depth > STATE_DEPTH_MAX || scan->promised + names.count > STATE_ENTRIES_MAX))
		return GAP_COUNT;
	for (size_t i = 0; i < names.count; i++)
		if (strlen(prefix) + strlen(names.item[i]) > STATE_PATH_MAX)
			return GAP_COUNT;
	scan->promised += names.count;
	for (size_t i = 0; i < names.count; i++)
		if (scan_entry(scan, dir, prefix, names.item[i], whole, depth, err) < 0)
			return -1;
	return GAP_NONE;
}

int entries_scan(const struct keeper *keeper, const struct strings *scope, struct entries *entries,
		 struct error *err)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);

	struct scan scan = { scope, entries, 0, nanoseconds(now) };
	const int gap =
		scan_directory(&scan, keeper->workspace, "", scope_holds(scope, "."), 1, err);

	if (gap)
		return gap < 0 ? -1 : fail(err, "%s", gaps[gap].reason);
	gaps_fit(entries, STATE_BYTES_MAX, GAP_SIZE);
	return 0;
}
