#include "lib/store/hidden.h"

#include <limits.h>
#include <sys/param.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/path.h"
#include "lib/base/pattern.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "lib/sys/mount_table.h"

#define LINKS_MAX 40

static bool is_shared(const struct access *access, const char *path)
{
	size_t count;
	AUTO_FREE const struct value **shares = policy_shares(access->policy, &count);

	for (size_t i = 0; i < count; i++)
		if (path_within(path, shares[i]->text))
			return true;
	for (size_t i = 0; i < access->ceilings.count; i++)
		if (access->ceilings.item[i].grant.kind == GRANT_WRITE &&
		    path_within(path, access->ceilings.item[i].grant.subject))
			return true;
	return path_within(path, access->home);
}

/* Returns 1, or 0 if there is no link that we can see. */
static int read_link(int root, const char *dir, const char *name, char target[PATH_MAX])
{
	AUTO_CLOSE int parent = open_beneath(root, dir, O_PATH);

	if (parent >= 0 && readlinkat(parent, name, target, PATH_MAX - 1) > 0)
		return 1;
	return errno == EINVAL || errno == ENOENT || errno == ENOTDIR || errno == EACCES ? 0 : -1;
}

char *hidden_resolve(int root, const struct access *access, const char *pattern, struct error *err)
{
	const char *wild = pattern + pattern_stem(pattern);
	AUTO_FREE char *done = xstrdup("/");
	AUTO_FREE char *rest = xstrndup(pattern, pattern_stem(pattern));

	for (size_t at = 0, links = 0; rest[at += strspn(rest + at, "/")];) {
		AUTO_FREE char *name = xstrndup(rest + at, strcspn(rest + at, "/"));
		char target[PATH_MAX] = "";
		const int link = read_link(root, done, name, target);

		at += strlen(name);
		if (link < 0) {
			fail_errno(err, "look for links in the hidden path %s", pattern);
			return NULL;
		}
		if (link && (++links > LINKS_MAX || is_shared(access, done))) {
			fail(err,
			     "a hidden path passes through a symbolic link; name the real path");
			return NULL;
		}
		if (link) {
			char *next = xformat("%s%s", target, rest + at);

			free(rest);
			rest = next;
			at = 0;
			if (target[0] == '/')
				done[1] = '\0';
		} else if (text_equal(name, "..")) {
			path_up(done);
		} else if (!text_equal(name, ".")) {
			xappend(&done, "%s%s", done[1] ? "/" : "", name);
		}
	}
	return xformat("%s%s", done[1] || !wild[0] ? done : "", wild);
}

int hidden_add(struct access *access, const char *pattern, struct error *err)
{
	if (!pattern_fits(pattern))
		return fail(err, "%.200s is the whole host, or has more than %d names", pattern,
			    PATTERN_NAMES_MAX);
	if (!text_among(pattern, (const char *const *)access->hidden.item, access->hidden.count))
		strings_add(&access->hidden, pattern);
	return 0;
}

/* The pattern as it reads within the filesystem that holds its plain start. */
static int locate(const struct mount_table *mounts, const char *pattern, struct place *place)
{
	AUTO_FREE char *start = xstrndup(pattern, MAX(pattern_stem(pattern), 1));

	while (mount_table_locate(mounts, start, place) < 0)
		if ((errno != ENOENT && errno != ENOTDIR && errno != EACCES) || !path_up(start))
			return -1;

	const char *rest = pattern + (start[1] ? strlen(start) : 0);
	if (rest[0] && !place->path[1])
		place->path[0] = '\0';
	xappend(&place->path, "%s", rest);
	return 0;
}

static int add_names(struct access *access, const struct mount_table *mounts, const char *pattern,
		     const char *workspace, struct error *err)
{
	AUTO_CLOSE int root = open("/", O_PATH | O_CLOEXEC);
	if (root < 0)
		return fail_errno(err, "open /");

	AUTO_FREE char *real = hidden_resolve(root, access, pattern, err);
	AUTO_STRINGS struct strings names = { 0 };
	struct place place;

	if (!real)
		return -1;
	if (locate(mounts, real, &place) < 0)
		return fail_errno(err, "find the mount of %s", real);
	strings_add(&names, real);
	for (size_t i = 0; i < mounts->count; i++)
		if (mounts->entries[i].root.device == place.device &&
		    mounts->entries[i].root.path[0] == '/')
			pattern_move(place.path, mounts->entries[i].root.path,
				     mounts->entries[i].point, &names);
	free(place.path);
	if (path_within(real, workspace))
		pattern_move(real, workspace, access->home, &names);
	for (size_t i = 0; i < names.count; i++)
		if (hidden_add(access, names.item[i], err) < 0)
			return -1;
	return 0;
}

int hidden_add_aliases(struct access *access, const char *account, struct error *err)
{
	const struct setting *written = &access->policy->settings[KEY_HIDE];
	AUTO_MOUNT_TABLE struct mount_table mounts = { 0 };
	AUTO_FREE char *workspace = xformat("%s/%s", WORK_DIR, account);

	if (written->count && mount_table_read(&mounts) < 0)
		return fail_errno(err, "read the host's mounts");
	for (size_t i = 0; i < written->count; i++) {
		const char *pattern = written->values[i]->text;

		/* The jail's home is not the host's directory of that name. */
		if (!path_within(pattern, access->home) &&
		    add_names(access, &mounts, pattern, workspace, err) < 0)
			return fail_at(err, &written->values[i]->origin);
	}
	return 0;
}
