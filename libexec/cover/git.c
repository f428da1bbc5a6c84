#include "libexec/cover/git.h"

#include <fnmatch.h>
#include <git2.h>
#include <linux/openat2.h>
#include <strings.h>
#include <sys/inotify.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/policy/cover.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/memfile.h"
#include "lib/sys/mounts.h"
#include "libexec/cover/look.h"
#include "libexec/cover/orders.h"

#define LINKS_MAX 40
#define INCLUDE_DEPTH_MAX 10 /* git's own */
#define INCLUDE "[include"

struct repository {
	struct coverer *coverer;
	const char *path; /* of the .git, or of a bare repository */
	char *worktree;	  /* where git runs its commands */
	json_t *read;	  /* the files of settings, as a set */
};

static void depend_on(const struct repository *repository, const char *path)
{
	json_t *depended = repository->coverer->depended;

	if (!json_object_get(depended, path))
		json_object_set_new_nocheck(depended, path, json_object());
	json_object_set_new_nocheck(json_object_get(depended, path), repository->path, json_true());
}

/* Where we can see what the host has at that path. Allocated. */
static char *seen_at(const struct coverer *coverer, const char *path)
{
	const enum cover cover = cover_judge(&coverer->rules, path);

	for (size_t i = 0; i < coverer->rules.count; i++) {
		const char *rule = coverer->rules.item[i];

		if (rule[0] != RULE_VIEW || !path_within(path, rule + 1) ||
		    (cover != COVER_NONE && cover != COVER_HIDDEN))
			continue;

		AUTO_FREE char *view = cover_view_name(rule + 1);
		return xformat("%s/%s%s", PINS_DIR, view, path + strlen(rule + 1));
	}
	return xstrdup(path);
}

static void order(const struct repository *repository, enum cover_kind kind, const char *path)
{
	struct coverer *coverer = repository->coverer;
	const char *name = strrchr(path, '/') + 1;
	AUTO_FREE char *above = xstrdup(path);
	struct stat status;

	path_up(above);

	AUTO_CLOSE int dir =
		open_resolved(AT_FDCWD, above, O_PATH | O_DIRECTORY, RESOLVE_NO_SYMLINKS);
	if (!reached(dir, above) || cover_judge(&coverer->rules, path) != COVER_WRITABLE ||
	    !is_writable(dir, name) || !look_at(dir, name, &status))
		return;

	AUTO_FREE char *inode = xformat("%lx:%lx", status.st_dev, status.st_ino);
	if (kind == COVER_PIN &&
	    (json_object_get(coverer->pinned, inode) || mount_is_root(dir, name) > 0))
		return;
	if (kind == COVER_PIN)
		json_object_set_new(coverer->pinned, inode, json_true());
	order_cover(coverer, kind, dir, path);
}

/* Also covers each granted path within it, unless the admin has named that path. */
static void make_read_only(const struct repository *repository, const char *path)
{
	const struct strings *rules = &repository->coverer->rules;

	order(repository, COVER_FOR_GIT, path);
	for (size_t i = 0; i < rules->count; i++)
		if (rules->item[i][0] == RULE_WRITE && path_within(rules->item[i] + 1, path) &&
		    !cover_names(rules, RULE_NAMED, rules->item[i] + 1))
			order(repository, COVER_FOR_GIT, rules->item[i] + 1);
}

/*
 * Follows a path from `base` as the kernel would. Nothing on the way can be moved afterwards, and
 * what is at its end cannot be written. If that is missing, the agent could make it, so the
 * directory in which it would be is read-only instead. Returns the real path, allocated, or NULL.
 */
static char *protect(const struct repository *repository, const char *base, const char *text)
{
	AUTO_FREE char *rest = xformat("%s/%s", text[0] == '/' ? "" : base, text);
	AUTO_FREE char *done = xstrdup("/");

	for (size_t at = 0, links = 0; links <= LINKS_MAX && rest[at += strspn(rest + at, "/")];) {
		AUTO_FREE char *name = xstrndup(rest + at, strcspn(rest + at, "/"));
		AUTO_FREE char *next = xformat("%s/%s", done[1] ? done : "", name);
		AUTO_FREE char *seen = seen_at(repository->coverer, next);
		char target[PATH_MAX] = "";

		at += strlen(name);
		if (text_equal(name, ".."))
			path_up(done);
		if (text_equal(name, "..") || text_equal(name, "."))
			continue;
		order(repository, COVER_PIN, done);
		depend_on(repository, next);
		if (readlink(seen, target, sizeof(target) - 1) > 0) {
			char *followed = xformat("%s%s", target, rest + at);

			order(repository, COVER_FOR_GIT, next);
			free(rest);
			rest = followed;
			at = 0;
			links++;
			if (target[0] == '/')
				done[1] = '\0';
		} else if (errno == EINVAL) {
			xappend(&done, "%s%s", done[1] ? "/" : "", name);
		} else {
			order(repository, COVER_FOR_GIT, done);
			return NULL;
		}
	}
	if (!cover_names(&repository->coverer->rules, RULE_NAMED, done))
		make_read_only(repository, done);
	return xstrdup(done);
}

/* For the settings and hooks that a person adds while the jail lives. */
static void watch(const struct repository *repository, const char *path)
{
	AUTO_FREE char *seen = seen_at(repository->coverer, path);
	AUTO_CLOSE int dir = open(seen, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (reached(dir, path))
		walk_watch(repository->coverer, dir, path, IN_CLOSE_WRITE);
}

/* A hook is often a link to a script in the worktree. */
static void protect_hooks(const struct repository *repository, const char *base, const char *text)
{
	AUTO_FREE char *dir = protect(repository, base, text);
	AUTO_FREE char *any_entry = dir ? xformat("%s/", dir) : NULL;
	AUTO_STRINGS struct strings names = { 0 };

	if (!dir)
		return;
	depend_on(repository, any_entry);
	watch(repository, dir);

	AUTO_FREE char *seen = seen_at(repository->coverer, dir);
	reached(dir_list(AT_FDCWD, seen, &names), dir);
	for (size_t i = 0; i < names.count; i++)
		if (fnmatch("*.sample", names.item[i], 0) != 0)
			free(protect(repository, dir, names.item[i]));
}

/* A ~ is the home of whoever runs git, and ~alice is hers. Only some homes reach into the jail. */
static void expand(const struct repository *repository, const char *text, struct strings *paths)
{
	const struct strings *rules = &repository->coverer->rules;
	const size_t end = strcspn(text, "/");

	if (text[0] != '~')
		strings_add(paths, text);
	for (size_t i = 0; text[0] == '~' && i < rules->count; i++) {
		AUTO_FREE char *person = xstrndup(text + 1, end - 1);
		const char *rule = rules->item[i];

		if (rule[0] == RULE_HOME && (!person[0] || text_equal(basename(rule), person)))
			strings_take(paths, xformat("%s%s", rule + 1, text + end));
	}
}

/* A program that is named by a path, and each file that it is given, such as a script. */
static void protect_command(const struct repository *repository, const char *command)
{
	AUTO_STRINGS struct strings typed = { 0 }, words = { 0 };

	text_split(command + (command[0] == '!'), " \t\n\"';|&()<>=`", &typed);
	for (size_t i = 0; i < typed.count; i++)
		expand(repository, typed.item[i], &words);
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.item[i];
		AUTO_FREE char *path =
			xformat("%s/%s", word[0] == '/' ? "" : repository->worktree, word);
		AUTO_FREE char *seen = seen_at(repository->coverer, path);
		struct stat status;

		if (reached(stat(seen, &status), path)
			    ? S_ISREG(status.st_mode)
			    : i == 0 && strchr(word, '/') && word[0] != '$' &&
				      typed.item[0][0] != '~')
			free(protect(repository, "/", path));
	}
}

/* From git-config(1), in the lower case in which libgit2 gives them. */
static bool names_command(const char *key, const char *value)
{
	static const char *const names[] = {
		"*.askpass",	  "*.clean",	  "*cmd",	   "*command",
		"*.driver",	  "*editor",	  "*.external",	   "*.helper",
		"*.process",	  "*.program",	  "*.smudge",	   "*.textconv",
		"*.gitproxy",	  "*.uploadpack", "*.receivepack", "*tool.*.path",
		"core.fsmonitor", "core.pager",	  "pager.*",	   "interactive.difffilter",
		"*hook",
	};

	for (size_t i = 0; i < COUNT(names); i++)
		if (fnmatch(names[i], key, 0) == 0)
			return true;
	return value[0] == '!';
}

/*
 * libgit2 would follow the file's includes, and wait for ever at a FIFO. So it gets a copy in which
 * those sections are called "xnclude". What it cannot parse, git refuses too.
 */
static git_config_iterator *parse_settings(const struct coverer *coverer, char *text,
					   const char *path, git_config **settings)
{
	git_config_iterator *entries = NULL;

	for (char *at = text; (at = strcasestr(at, INCLUDE));)
		*++at = 'x';

	AUTO_CLOSE int copy = memfile_make(text, strlen(text));
	AUTO_FREE char *name = xformat("%d", copy);
	if (copy < 0 || fchdir(coverer->descriptors) < 0 ||
	    faccessat2(AT_FDCWD, name, R_OK, AT_EACCESS) < 0)
		give_up("copy the git settings in", path);

	const bool failed = git_config_open_ondisk(settings, name) < 0 ||
			    git_config_iterator_new(&entries, *settings) < 0;
	errno = EIO;
	if ((failed && git_error_last() && git_error_last()->klass != GIT_ERROR_CONFIG) ||
	    chdir("/") < 0)
		give_up("read the git settings in", path);
	return entries;
}

static void protect_settings(const struct repository *repository, const char *base,
			     const char *text, int depth)
{
	AUTO_FREE char *path = protect(repository, base, text);
	AUTO_FREE char *seen = path ? seen_at(repository->coverer, path) : NULL;
	git_config *settings = NULL;
	struct stat status;

	if (!path || depth > INCLUDE_DEPTH_MAX || json_object_get(repository->read, path) ||
	    !reached(stat(seen, &status), path) || !S_ISREG(status.st_mode))
		return;
	json_object_set_new_nocheck(repository->read, path, json_true());

	AUTO_FREE char *lines = file_read(AT_FDCWD, seen);
	if (!reached(lines ? 0 : -1, path) || !lines)
		return;

	git_config_iterator *entries = parse_settings(repository->coverer, lines, path, &settings);
	path_up(path);
	for (git_config_entry *entry; entries && git_config_next(&entry, entries) == 0;) {
		const char *key = entry->name, *value = entry->value;
		const bool includes =
			text_equal(key, "xnclude.path") || fnmatch("xncludeif.*.path", key, 0) == 0;
		AUTO_STRINGS struct strings paths = { 0 };

		if (!value || !value[0])
			continue;
		if (includes || text_equal(key, "core.hookspath"))
			expand(repository, value, &paths);
		else if (names_command(key, value))
			protect_command(repository, value);
		for (size_t i = 0; i < paths.count; i++)
			if (includes)
				protect_settings(repository, path, paths.item[i], depth + 1);
			else
				protect_hooks(repository, repository->worktree, paths.item[i]);
	}
	git_config_iterator_free(entries);
	git_config_free(settings);
}

/* The path that a one-line file of git's gives after `prefix`. Allocated, or NULL. */
static char *read_pointer(const char *path, const char *prefix)
{
	AUTO_FREE char *text = file_read(AT_FDCWD, path);
	const char *rest = text ? text_after(text, prefix) : NULL;

	return rest ? xstrndup(rest, strcspn(rest, "\r\n")) : NULL;
}

static void protect_directory(const struct repository *repository, const char *base,
			      const char *text, bool is_common)
{
	AUTO_FREE char *dir = protect(repository, base, text);

	if (!dir || cover_names(&repository->coverer->rules, RULE_NAMED, dir))
		return;

	AUTO_FREE char *seen = seen_at(repository->coverer, dir);
	AUTO_FREE char *pointer = xformat("%s/commondir", seen);
	AUTO_FREE char *common = is_common ? NULL : read_pointer(pointer, "");
	AUTO_FREE char *elsewhere = is_common ? NULL : read_pointer(seen, "gitdir: ");
	if (elsewhere) {
		if (text_equal(text, repository->path))
			protect_directory(repository, repository->worktree, elsewhere, false);
		return;
	}
	watch(repository, dir);
	protect_settings(repository, dir, "config", 0);
	protect_settings(repository, dir, "config.worktree", 0);
	protect_hooks(repository, dir, "hooks");
	if (common)
		protect_directory(repository, dir, common, true);
}

void git_protect(struct coverer *coverer, const char *path)
{
	AUTO_FREE char *worktree = xstrdup(path);
	AUTO_FREE char *seen = seen_at(coverer, path);
	struct stat status;

	if (!look_at(AT_FDCWD, seen, &status) || status.st_uid == getuid())
		return;
	if (strcasecmp(strrchr(path, '/'), "/.git") == 0)
		path_up(worktree);

	AUTO_JSON json_t *read = json_object();
	protect_directory(&(struct repository){ coverer, path, worktree, read }, "/", path, false);
}

bool git_is_bare(int dir)
{
	struct stat status;

	return look_at(dir, ".", &status) && status.st_uid != getuid() &&
	       look_at(dir, "HEAD", &status) && look_at(dir, "objects", &status) &&
	       look_at(dir, "refs", &status);
}

void git_protect_enclosing(struct coverer *coverer)
{
	for (size_t i = 0; i < coverer->rules.count; i++) {
		const char *rule = coverer->rules.item[i];
		AUTO_FREE char *above = xstrdup(rule + 1);

		while (rule[0] == RULE_WRITE &&
		       !cover_names(&coverer->rules, RULE_NAMED, rule + 1) && path_up(above) &&
		       above[1]) {
			AUTO_FREE char *seen = seen_at(coverer, above);
			AUTO_FREE char *git = xformat("%s/.git", above);
			AUTO_CLOSE int dir = open(seen, O_PATH | O_DIRECTORY | O_CLOEXEC);

			git_protect(coverer, reached(dir, above) && git_is_bare(dir) ? above : git);
		}
	}
}
