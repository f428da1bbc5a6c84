#include "libexec/keeper/part.h"

#include <fcntl.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "libexec/keeper/format.h"

/* Adds what the path and the scope have in common. */
static void add_common(const char *path, const struct strings *scope, struct strings *common)
{
	if (scope_holds(scope, path))
		strings_add(common, path);
	for (size_t i = 0; i < scope->count; i++)
		if (text_equal(path, ".") || path_within(scope->item[i], path))
			strings_add(common, scope->item[i]);
}

int part_check(const struct keeper *keeper, const git_oid *commit, struct error *err)
{
	AUTO_ENTRIES struct entries entries = { 0 };
	AUTO_STRINGS struct strings scope = { 0 };

	if (tree_read(keeper->git, commit, &entries, &scope, err) < 0)
		return -1;
	for (size_t i = 0; i < keeper->only.count; i++) {
		const char *path = keeper->only.item[i];
		AUTO_CLOSE int now = open_beneath(keeper->workspace, path, O_PATH | O_NOFOLLOW);
		AUTO_STRINGS struct strings common = { 0 };

		add_common(path, &scope, &common);
		if (!common.count)
			return fail(err, "%.200s was no part of the state at that revision", path);
		if (now < 0 && !entries_find(&entries, path))
			return fail(err, "%.200s is neither in that revision nor in the workspace",
				    path);
	}
	return 0;
}

static bool leads_to(const struct strings *scope, const char *path)
{
	for (size_t i = 0; i < scope->count; i++)
		if (path_within(scope->item[i], path))
			return true;
	return false;
}

void part_narrow(const json_t *paths, struct entries *wanted, struct strings *scope)
{
	struct strings narrow = { 0 };
	const json_t *path;
	size_t index, kept = 0;

	json_array_foreach(paths, index, path) {
		add_common(json_string_value(path), scope, &narrow);
		for (const char *const *suffix = journal_suffixes; *suffix; suffix++) {
			AUTO_FREE char *journal = xformat("%s%s", json_string_value(path), *suffix);

			if (entries_find(wanted, journal))
				strings_add(&narrow, journal);
		}
	}
	strings_sort(&narrow);
	strings_free(scope);
	*scope = narrow;
	for (size_t i = 0; i < wanted->count; i++) {
		if (scope_holds(scope, wanted->item[i].path) ||
		    leads_to(scope, wanted->item[i].path))
			wanted->item[kept++] = wanted->item[i];
		else
			free(wanted->item[i].path);
	}
	wanted->count = kept;
}
