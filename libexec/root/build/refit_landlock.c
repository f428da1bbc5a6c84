#include "libexec/root/build/refit_landlock.h"

#include <linux/openat2.h>
#include <stdio.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json_list.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/proto/message.h"
#include "lib/store/fingerprint.h"
#include "lib/store/share.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/mounts.h"
#include "libexec/root/build/fitted.h"

static bool has_rule(const struct refit *refit, int file)
{
	struct stat status;

	if (file < 0 || fstat(file, &status) < 0)
		return false;

	AUTO_FREE char *identity = fitted_identity(&status);
	return json_object_get(fitted_part(refit->jail, "writable"), identity);
}

/* Once the host's file is mounted there. */
static bool landlock_permits(const struct refit *refit, const char *path)
{
	AUTO_CLOSE int source = share_reach(path, refit->jail->account.name);
	AUTO_FREE char *above = xstrdup(path);
	bool permits = !refit->jail->host.landlock_abi || policy_nests(&refit->jail->policy) ||
		       source < 0 || has_rule(refit, source);

	while (!permits && path_up(above)) {
		AUTO_CLOSE int dir = open_beneath(refit->stage.root.top, above, O_PATH);

		permits = has_rule(refit, dir);
	}
	return permits;
}

/* A file server's mount has a rule of its own, if it is as old as the jail. */
static bool is_permitted_now(const struct refit *refit, const char *path)
{
	AUTO_CLOSE int mounted = open_beneath(refit->stage.root.top, path, O_PATH);

	return landlock_permits(refit, path) ||
	       (mounted >= 0 && mount_is_root(mounted, "") > 0 && has_rule(refit, mounted));
}

/* -1 unless it is a plain directory of the jail's scratch space, and not on another mount. */
static int open_own(const struct refit *refit, const char *path)
{
	return open_resolved(refit->stage.root.top, path[1] ? path + 1 : ".", O_PATH | O_DIRECTORY,
			     RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
}

/*
 * Puts a spare in the place of a directory, which may be missing. A mount point can be renamed from
 * another mount namespace, and its mounts go with it.
 */
static int put_spare(const struct refit *refit, const char *path)
{
	AUTO_STRINGS struct strings spares = { 0 }, entries = { 0 };
	AUTO_FREE char *above = xstrdup(path);
	AUTO_CLOSE int pool = open_own(refit, SPARES_DIR);
	AUTO_CLOSE int old = open_own(refit, path);

	if (pool < 0 || dir_list(pool, ".", &spares) < 0 || !spares.count || !path_up(above) ||
	    (old >= 0 && dir_list(old, ".", &entries) < 0))
		return -1;

	AUTO_CLOSE int parent = open_own(refit, above);
	AUTO_CLOSE int spare = open_beneath(pool, spares.item[0], O_PATH);
	if (parent < 0 || spare < 0)
		return -1;
	for (size_t i = 0; i < entries.count; i++)
		if (renameat(old, entries.item[i], spare, entries.item[i]) < 0)
			message_give_up(PARENT_FD, "move a share within the jail");
	if (renameat(pool, spares.item[0], parent, strrchr(path, '/') + 1) < 0)
		message_give_up(PARENT_FD, "move a share within the jail");
	return 0;
}

void landlock_permit(struct refit *refit, const char *path)
{
	AUTO_FREE char *dir = xstrdup(path);
	AUTO_FREE char *missing = NULL;
	AUTO_CLOSE int own = -1;

	if (landlock_permits(refit, path))
		return;
	/* A new directory is best, since the rule then covers nothing else. */
	while (own < 0 && path_up(dir)) {
		own = open_own(refit, dir);
		if (own >= 0)
			break;
		free(missing);
		missing = errno == ENOENT ? xstrdup(dir) : NULL;
	}

	const bool settled =
		text_equal(dir, "/") || path_within(dir, "/etc") || path_within(dir, "/run");
	if (own < 0 || (!missing && settled) || put_spare(refit, missing ? missing : dir) < 0)
		refit_note_unfit(refit, FOR_WRITING, path);
}

bool landlock_is_behind(const struct refit *refit)
{
	AUTO_STRINGS struct strings paths = { 0 };

	access_writable_paths(&refit->jail->access, &paths);
	for (size_t i = 0; i < paths.count; i++) {
		AUTO_FREE char *unfit = xformat(FOR_WRITING "%s", paths.item[i]);

		if (!json_array_has_text(refit->unfit, unfit) &&
		    !is_permitted_now(refit, paths.item[i]))
			return true;
	}
	return false;
}

void landlock_catch_up(struct refit *refit)
{
	AUTO_STRINGS struct strings paths = { 0 };

	access_writable_paths(&refit->jail->access, &paths);
	for (size_t i = 0; i < paths.count; i++)
		if (!is_permitted_now(refit, paths.item[i]))
			landlock_permit(refit, paths.item[i]);
}
