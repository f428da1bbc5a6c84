#include "libexec/keeper/scope.h"

#include <limits.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"

#define LINKS_MAX 256
#define SQLITE_MAGIC "SQLite format 3"

char *scope_follow(const struct keeper *keeper, const char *path, const char *target)
{
	AUTO_FREE char *home = xformat("%s/%s", JAIL_HOMES, keeper->order.account);
	AUTO_FREE char *whole = target[0] == '/' ? xstrdup("/") : xformat("%s/%s", home, path);
	AUTO_STRINGS struct strings names = { 0 };

	path_up(whole);
	text_split(target, "/", &names);
	for (size_t i = 0; i < names.count; i++)
		if (text_equal(names.item[i], ".."))
			path_up(whole);
		else if (!text_equal(names.item[i], "."))
			xappend(&whole, "%s%s", whole[1] ? "/" : "", names.item[i]);
	if (!path_within(whole, home))
		return NULL;
	return xstrdup(text_equal(whole, home) ? "." : whole + strlen(home) + 1);
}

/* Returns whether the scope has grown. */
static bool add(struct strings *scope, const char *dir, const char *rest)
{
	AUTO_FREE char *path =
		text_equal(dir, ".") && rest[0] ? xstrdup(rest + 1) : xformat("%s%s", dir, rest);

	if (scope_holds(scope, path) || strlen(path) > STATE_PATH_MAX)
		return false;
	strings_add(scope, path);
	return true;
}

static bool is_database(const struct keeper *keeper, const char *path)
{
	AUTO_CLOSE int file = open_beneath(keeper->workspace, path, O_RDONLY | O_NONBLOCK);
	char start[sizeof(SQLITE_MAGIC)];

	return file >= 0 && read(file, start, sizeof(start)) == sizeof(start) &&
	       memcmp(start, SQLITE_MAGIC, sizeof(start)) == 0;
}

/* The link may be state itself, or only lie on the way to some. */
static bool add_target(const struct keeper *keeper, struct entry *link, struct strings *scope)
{
	AUTO_CLOSE int place = open_beneath(keeper->workspace, link->path, O_PATH | O_NOFOLLOW);
	char target[PATH_MAX] = "";
	bool grown = false;

	if (place < 0 || readlinkat(place, "", target, sizeof(target) - 1) < 0)
		return false;

	AUTO_FREE char *path = scope_follow(keeper, link->path, target);
	if (!path || scope->count >= keeper->scope.count + LINKS_MAX) {
		link->gap = GAP_LINK;
		return false;
	}
	if (scope_holds(scope, link->path))
		return add(scope, path, "");
	for (size_t i = 0, count = scope->count; i < count; i++)
		if (path_within(scope->item[i], link->path))
			grown |= add(scope, path, scope->item[i] + strlen(link->path));
	return grown;
}

bool scope_widen(const struct keeper *keeper, struct entries *entries, struct strings *scope)
{
	bool grown = false;

	for (size_t i = 0; i < entries->count; i++)
		if (S_ISLNK(entries->item[i].mode))
			grown |= add_target(keeper, &entries->item[i], scope);
	for (size_t i = 0, count = scope->count; i < count; i++) {
		const struct entry *entry = entries_find(entries, scope->item[i]);

		if (entry && S_ISREG(entry->mode) && is_database(keeper, entry->path))
			for (const char *const *suffix = journal_suffixes; *suffix; suffix++)
				grown |= add(scope, entry->path, *suffix);
	}
	strings_sort(scope);
	return grown;
}
