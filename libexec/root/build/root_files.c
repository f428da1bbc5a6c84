#include "libexec/root/build/root_files.h"

#include <fnmatch.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/path.h"
#include "lib/base/scrub.h"
#include "lib/base/text.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/presence.h"
#include "lib/sys/trusted.h"
#include "libexec/root/build/fitted.h"

#define GIT_SETTINGS "/etc/gitconfig"
#define GIT_TRUST "\n[safe]\n\tdirectory = *\n"

/* `names` has the entries of `listed`, the directory that was read last. */
static int add_matches(const char *pattern, char **listed, struct strings *names,
		       struct strings *paths)
{
	AUTO_FREE char *dir = xstrdup(pattern);
	struct stat status;

	path_up(dir);
	if (!*listed || !text_equal(*listed, dir)) {
		free(*listed);
		*listed = xstrdup(dir);
		strings_free(names);
		if (stat(dir, &status) < 0 ||
		    (status.st_mode & S_IXOTH && dir_list(AT_FDCWD, dir, names) < 0))
			return errno == ENOENT || errno == ENOTDIR ? 0 : -1;
	}
	for (size_t i = 0; i < names->count; i++)
		if (fnmatch(pattern + strlen(dir) + 1, names->item[i], FNM_PERIOD) == 0 &&
		    text_is_printable(names->item[i]))
			strings_take(paths, xformat("%s/%s", dir, names->item[i]));
	return 0;
}

int list_system(const char *list, struct strings *paths, struct error *err)
{
	AUTO_FREE char *text = file_read_trusted(list, NULL, err);
	AUTO_STRINGS struct strings patterns = { 0 }, names = { 0 };
	AUTO_FREE char *listed = NULL;

	if (!text)
		return -1;
	text_words(text, &patterns);
	for (size_t i = 0; i < patterns.count; i++) {
		const char *pattern = patterns.item[i];

		if (pattern[0] != '/')
			return fail(err, "%s: %s is not absolute", list, pattern);
		if (!strchr(pattern, '*'))
			strings_add(paths, pattern);
		else if (add_matches(pattern, &listed, &names, paths) < 0)
			return fail_errno(err, "look for %s", pattern);
	}
	strings_sort(paths);
	return 0;
}

/*
 * A jail reaches allowed hosts directly, and cannot reach the host's proxy. So the proxy variables
 * are the same after a shell's start-up file as before it.
 */
static char *keep_proxies(const char *path, const char *text)
{
	static const char *const names[] = {
		"http_proxy", "https_proxy", "ftp_proxy", "all_proxy",
		"HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY"
	};
	const char *own = text_equal(path, "/etc/profile") ? "profile" : "bashrc";
	char *wrapped = xstrdup("# agentjail keeps the host's proxy variables out of the jail.\n");

	for (size_t i = 0; i < COUNT(names); i++)
		xappend(&wrapped, "_%s_%s=${%s-}\n", own, names[i], names[i]);
	xappend(&wrapped, "\n%s\n", text);
	for (size_t i = 0; i < COUNT(names); i++)
		xappend(&wrapped,
			"%2$s=$_%1$s_%2$s; [ -n \"$%2$s\" ] || unset %2$s; unset _%1$s_%2$s\n", own,
			names[i]);
	return wrapped;
}

static int copy_file(const struct stage *stage, const char *source, const char *path, bool scrubs)
{
	static const char *const start_up[] = { "/etc/profile", "/etc/bash.bashrc", "/etc/bashrc" };
	const bool starts_shell =
		text_equal(source, path) && text_among(path, start_up, COUNT(start_up));
	AUTO_CLOSE int file =
		open(source, O_RDONLY | O_CLOEXEC | O_NONBLOCK | (scrubs ? 0 : O_NOFOLLOW));
	struct stat status;

	if (file < 0 || fstat(file, &status) < 0)
		return errno == ENOENT ? 0 : -1;
	if (!S_ISREG(status.st_mode) || !(status.st_mode & S_IROTH))
		return stage->live ? tree_remove(&stage->root, path) : 0;
	if (!scrubs && !starts_shell)
		return tree_copy(&stage->root, path, status.st_mode & 0755, file);

	AUTO_FREE char *text = file_read_fd(file, NULL);
	AUTO_FREE char *changed = !text	   ? NULL
				  : scrubs ? settings_scrub(text)
					   : keep_proxies(path, text);
	return changed ? tree_file(&stage->root, path, 0644, changed) : errno == EFBIG ? 0 : -1;
}

int stage_copy(const struct stage *stage, const char *source, const char *path)
{
	char target[PATH_MAX] = "";

	if (readlink(source, target, sizeof(target) - 1) > 0)
		return tree_link(&stage->root, path, target);
	if (errno != EINVAL)
		return errno == ENOENT ? 0 : -1;
	return copy_file(stage, source, path, false);
}

int stage_git_trust(const struct stage *stage)
{
	AUTO_FREE char *text = stage_read_public(stage, GIT_SETTINGS);

	if (text && strstr(text, GIT_TRUST))
		return 0;
	xappend(&text, GIT_TRUST);
	return tree_file(&stage->root, GIT_SETTINGS, 0644, text);
}

/* "" for what is missing, and for a directory. NULL after a failure. Allocated. */
static char *stamp_at(int dir, const char *path, int flags)
{
	struct stat status;

	if (fstatat(dir, path, &status, flags) < 0)
		return means_absent(errno) ? xstrdup("") : NULL;
	if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
		return xstrdup("");
	return xformat("%jx %jx.%lx", (uintmax_t)status.st_ino, (uintmax_t)status.st_ctime,
		       status.st_ctim.tv_nsec);
}

/* Only a jail with a root of its own can change its copies. */
static char *own_stamp(const struct stage *stage, const char *path)
{
	if (!policy_has_root(&stage->jail->policy))
		return xstrdup("");

	AUTO_CLOSE int file = open_beneath(stage->root.top, path, O_PATH | O_NOFOLLOW);
	return file < 0 ? xstrdup("") : stamp_at(file, "", AT_EMPTY_PATH);
}

static int follow_file(struct stage *stage, const char *path, bool scrubs, bool listed)
{
	json_t *files = fitted_part(stage->jail, "files");
	const json_t *known = json_object_get(files, path);
	AUTO_FREE char *stamp =
		listed ? stamp_at(AT_FDCWD, path, scrubs ? 0 : AT_SYMLINK_NOFOLLOW) : xstrdup("");

	if (!stamp || text_equal(stamp, json_get_text(known, "host")))
		return stamp ? 0 : -1;

	AUTO_FREE char *before = stage->live ? own_stamp(stage, path) : xstrdup("");
	if (!before || !text_equal(before, json_get_text(known, "own")) ||
	    (stage->live && access_path(&stage->jail->access, path) != REACH_SYSTEM))
		return before ? 0 : -1;
	if ((!stamp[0] ? tree_remove(&stage->root, path)
	     : scrubs  ? copy_file(stage, path, path, true)
		       : stage_copy(stage, path, path)) < 0 ||
	    (text_equal(path, GIT_SETTINGS) && stage_git_trust(stage) < 0))
		return -1;

	AUTO_FREE char *after = own_stamp(stage, path);
	return json_object_set_new(files, path, json_pack("{ss ss}", "host", stamp, "own", after));
}

int stage_files(struct stage *stage, struct error *err)
{
	AUTO_JSON json_t *gone = json_copy(fitted_part(stage->jail, "files"));
	const char *path;
	json_t *unused;

	if (policy_base(&stage->jail->policy))
		return 0;
	for (int scrubs = 0; scrubs <= 1; scrubs++) {
		AUTO_STRINGS struct strings paths = { 0 };

		if (list_system(scrubs ? SETTINGS_LIST : ROOT_LIST, &paths, err) < 0)
			return -1;
		/* In a live jail, one that fails is tried again next time. */
		for (size_t i = 0; i < paths.count; i++) {
			json_object_del(gone, paths.item[i]);
			if (follow_file(stage, paths.item[i], scrubs, true) < 0 && !stage->live)
				return fail_errno(err, "put %s in the jail", paths.item[i]);
		}
	}
	json_object_foreach(gone, path, unused)
		follow_file(stage, path, false, false);
	return 0;
}
