#include "libexec/cover/walk.h"

#include <dirent.h>
#include <linux/openat2.h>
#include <strings.h>
#include <sys/inotify.h>
#include <sys/statvfs.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/policy/cover.h"
#include "lib/sys/file.h"
#include "lib/sys/mounts.h"
#include "libexec/cover/git.h"
#include "libexec/cover/look.h"
#include "libexec/cover/opens.h"
#include "libexec/cover/orders.h"

#define EVENTS_BYTES (1 << 20)

static bool is_mask(int dir, const char *name, const struct stat *status)
{
	const int mounted = status->st_mode & 07777 ? 0 : mount_is_root(dir, name);

	return reached(mounted, name) && mounted && !is_writable(dir, name);
}

static void hide(struct coverer *coverer, int dir, const char *name, const char *path)
{
	struct stat status;

	if (!look_at(dir, name, &status) || is_mask(dir, name, &status))
		return;
	/* The agent's own empty file is one that opens.c is about to take away. */
	if (!S_ISREG(status.st_mode) || status.st_size || status.st_uid != getuid())
		order_cover(coverer, COVER_WITH_MASK, dir, path);
	opens_forget(coverer->opens);
}

static bool is_anothers(int dir, const char *name)
{
	struct stat status;

	return look_at(dir, name, &status) && status.st_uid != getuid();
}

/* One that `write` names is meant to be written. */
static void note_repository(struct coverer *coverer, const char *path)
{
	if (cover_judge(&coverer->rules, path) != COVER_NONE &&
	    !cover_names(&coverer->rules, RULE_NAMED, path))
		json_object_set_new_nocheck(coverer->unsettled, path, json_true());
}

static void walk_directory(struct coverer *coverer, int parent, const char *name, const char *path);

/* `type` is as in a dirent. */
static void visit(struct coverer *coverer, int dir, const char *dir_path, const char *name,
		  int type)
{
	static const char *const of_git[] = { "HEAD", "objects", "refs" };
	const struct strings *rules = &coverer->rules;
	const bool is_git = strcasecmp(name, ".git") == 0;
	AUTO_FREE char *path = xformat("%s/%s", dir_path[1] ? dir_path : "", name);

	/* An entry whose path is longer than this cannot be named, by a person's git either. */
	if (strlen(path) >= PATH_MAX)
		return;

	const enum cover cover = cover_judge(rules, path);
	struct stat status;
	if ((cover == COVER_HIDDEN || cover == COVER_READ_ONLY) && is_served(dir) &&
	    look_at(dir, name, &status))
		opens_unmake(path, status.st_ino);
	json_object_update(coverer->unsettled, json_object_get(coverer->depended, path));
	if (is_git && is_anothers(dir, name))
		note_repository(coverer, path);
	if (cover == COVER_HIDDEN) {
		hide(coverer, dir, name, path);
		return;
	}
	if (cover == COVER_READ_ONLY && is_writable(dir, name)) {
		order_cover(coverer, COVER_READ_ONLY_COPY, dir, path);
		opens_forget(coverer->opens);
	}
	if (text_among(name, of_git, COUNT(of_git)) && git_is_bare(dir))
		note_repository(coverer, dir_path);
	if ((type == DT_DIR || type == DT_UNKNOWN) &&
	    ((cover == COVER_WRITABLE && !(is_git && is_anothers(dir, name))) ||
	     cover_leads_on(rules, RULE_HIDE, path) || cover_leads_on(rules, RULE_READ, path) ||
	     cover_leads_on(rules, RULE_WRITE, path)))
		walk_directory(coverer, dir, name, path);
}

/* It is watched before it is read, so that no entry comes unseen in between. */
static void walk_directory(struct coverer *coverer, int parent, const char *name, const char *path)
{
	if (path_is_kernels(path))
		return;

	const int dir = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *entries = dir < 0 ? NULL : fdopendir(dir);
	/* If a served one has just moved, the kernel cannot have its opening judged. */
	if (!entries && (is_out_of_reach(errno) || (errno == EPERM && is_served(parent))))
		return;
	if (!entries)
		give_up("read", path);
	walk_watch(coverer, dir, path, 0);
	for (const struct dirent *entry; (errno = 0, entry = readdir(entries));)
		if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
			visit(coverer, dir, path, entry->d_name, entry->d_type);
	if (errno && !is_out_of_reach(errno))
		give_up("read", path);
	closedir(entries);
}

static void settle_repositories(struct coverer *coverer)
{
	AUTO_JSON json_t *paths = coverer->unsettled;
	const char *path;
	json_t *unused;

	coverer->unsettled = json_object();
	json_object_foreach(paths, path, unused)
		git_protect(coverer, path);
}

/* If the directory has moved on, a later event tells where to. */
static void take_event(struct coverer *coverer, const struct inotify_event *event)
{
	AUTO_FREE char *number = xformat("%d", event->wd);
	AUTO_FREE char *path = xstrdup(json_get_text(coverer->watched, number));

	if (event->mask & IN_Q_OVERFLOW)
		walk_directory(coverer, AT_FDCWD, "/", "/");
	if (event->mask & IN_IGNORED)
		json_object_del(coverer->watched, number);
	if (!event->len || !path[0])
		return;

	AUTO_FREE char *any_entry = xformat("%s/", path);
	AUTO_CLOSE int dir =
		open_resolved(AT_FDCWD, path, O_PATH | O_DIRECTORY, RESOLVE_NO_SYMLINKS);
	json_object_update(coverer->unsettled, json_object_get(coverer->depended, any_entry));
	if (dir >= 0)
		visit(coverer, dir, path, event->name, event->mask & IN_ISDIR ? DT_DIR : DT_REG);
	else if (!is_out_of_reach(errno))
		give_up("open", path);
}

/* Takes only the events that wait now, and each name once, since a busy share never runs out. */
void walk_changes(struct coverer *coverer)
{
	static _Alignas(struct inotify_event) char events[EVENTS_BYTES];
	const ssize_t length = read(coverer->changes, events, sizeof(events));
	AUTO_JSON json_t *seen = json_object();

	if (length < 0 && errno != EAGAIN)
		give_up("hear of", "the host's changes");
	for (ssize_t at = 0; at < length;) {
		const struct inotify_event *event = (const void *)(events + at);
		AUTO_FREE char *key =
			xformat("%d %x %s", event->wd, event->mask, event->len ? event->name : "");

		if (!json_object_get(seen, key))
			take_event(coverer, event);
		json_object_set_new_nocheck(seen, key, json_true());
		at += (ssize_t)(sizeof(*event) + event->len);
	}
	settle_repositories(coverer);
}

void walk_all(struct coverer *coverer)
{
	coverer->blind = false;
	walk_directory(coverer, AT_FDCWD, "/", "/");
	git_protect_enclosing(coverer);
	walk_changes(coverer);
}
