#include "libexec/root/helper/marks.h"

#include <fnmatch.h>
#include <linux/openat2.h>
#include <pwd.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/pattern.h"
#include "lib/base/text.h"
#include "lib/policy/cover.h"
#include "lib/store/share.h"
#include "lib/sys/file.h"
#include "lib/sys/ids.h"
#include "lib/sys/mount_table.h"
#include "lib/sys/mounts.h"
#include "lib/sys/presence.h"
#include "lib/sys/strings_file.h"
#include "libexec/root/helper/mount.h"

/* Whether the rules of one kind reach into this mount, and not only into mounts within it. */
static bool reaches(const struct strings *rules, char kind, const struct mount_table *mounts,
		    const char *point)
{
	for (size_t i = 0; i < rules->count; i++) {
		const char *subject = rules->item[i] + 1;
		AUTO_FREE char *stem = xstrndup(subject, pattern_stem(subject));
		bool found = rules->item[i][0] == kind && pattern_progress(subject, point) &&
			     !pattern_covers(subject, point);

		/* A mount at the path itself is not enough, since the host can remove it. */
		for (size_t j = 0; found && j < mounts->count; j++) {
			const char *inner = mounts->entries[j].point;

			found = text_equal(inner, point) || text_equal(inner, subject) ||
				!path_within(inner, point) || !path_within(stem, inner) ||
				cover_judge(rules, inner) >= COVER_READ_ONLY;
		}
		if (found)
			return true;
	}
	return false;
}

/*
 * Returns a descriptor, as open_as() expects. A mount of one file has no names within it, and a
 * mask further up hides other mounts.
 */
static int mark_mount(int group, const char *point, int unused)
{
	AUTO_CLOSE int top =
		open_resolved(AT_FDCWD, point, O_PATH | O_DIRECTORY, RESOLVE_NO_SYMLINKS);

	(void)unused;
	if (top < 0 ? !means_absent(errno) : mount_mark(group, top) < 0)
		return -1;
	return fcntl(group, F_DUPFD_CLOEXEC, 0);
}

/* Root has no power over a read-only share's files, whose owners are not mapped. */
static int mark_as_root_or_agent(const struct monitor_plan *plan, const char *point)
{
	struct id_set uids = plan->uids, gids = plan->gids;
	gid_t groups[GROUPS_MAX];

	uids.ids = &plan->uid;
	gids.ids = plan->groups;
	for (size_t i = 0; i < gids.count; i++)
		groups[i] = idmap_host_id(&gids, plan->groups[i]);

	const struct file_ids agent = { idmap_host_id(&uids, plan->uid),
					idmap_host_id(&gids, plan->gid), groups, gids.count };
	AUTO_CLOSE int done = mark_mount(plan->fds[FD_OPENS], point, 0);
	if (done < 0 && errno == EACCES)
		done = open_as(&agent, mark_mount, plan->fds[FD_OPENS], point);
	return done < 0 ? -1 : 0;
}

/* From within the jail's mount namespace. */
static int mark_mounts(const struct job *job, const struct strings *rules, struct error *err)
{
	AUTO_MOUNT_TABLE struct mount_table mounts = { 0 };

	if (mount_table_read_at(job->mounts.proc_self, &mounts) < 0)
		return fail_errno(err, "read the jail's mounts");
	for (size_t i = 0; i < mounts.count; i++) {
		const char *point = mounts.entries[i].point;

		if (path_is_kernels(point) || path_within(point, RUN_DIR) ||
		    !(reaches(rules, RULE_HIDE, &mounts, point) ||
		      (cover_judge(rules, point) == COVER_WRITABLE &&
		       reaches(rules, RULE_READ, &mounts, point))))
			continue;
		if (mark_as_root_or_agent(job->plan, point) == 0)
			continue;
		return errno == EACCES
			       ? fail(err,
				      "nothing can be hidden in %.300s, since the account may not "
				      "list it; let it, or share other paths",
				      point)
			       : fail_errno(err, "have the opens in %.300s judged", point);
	}
	return 0;
}

static bool hides_git(const struct access *access, const char *path)
{
	for (size_t i = 0; i < access->hidden.count; i++) {
		const char *pattern = access->hidden.item[i], *last = strrchr(pattern, '/') + 1;

		if (pattern_progress(pattern, path) &&
		    (strcasestr(pattern, "/.git") || fnmatch(last, ".git", 0) == 0 ||
		     fnmatch(last, "config", 0) == 0))
			return true;
	}
	return false;
}

/* What the coverer needs to read the git settings there, and to follow them. */
static int add_git_rules(const struct job *job, const char *path, struct strings *rules,
			 struct error *err)
{
	AUTO_FREE char *view = cover_view_name(path);
	AUTO_CLOSE int top = share_reach(path, job->plan->account);
	struct stat status = { 0 };

	/* A ceiling's path may be missing, or closed to the account. Then it cannot be granted. */
	if (top < 0 ? !means_absent(errno) && errno != EACCES : fstat(top, &status) < 0)
		return fail_errno(err, "look for repositories in %s", path);

	const struct passwd *person = status.st_uid ? getpwuid(status.st_uid) : NULL;
	if (person && person->pw_dir[0] == '/' && person->pw_dir[1])
		strings_take(rules, xformat("%c%s", RULE_HOME, person->pw_dir));
	if (top >= 0 && S_ISDIR(status.st_mode) && hides_git(job->access, path) &&
	    view_add(job, top, path, err) < 0)
		return -1;
	if (mount_is_root(job->mounts.pins, view) > 0)
		strings_take(rules, xformat("%c%s", RULE_VIEW, path));
	return 0;
}

int task_cover_rules(const struct job *job, struct message *done, struct error *err)
{
	AUTO_STRINGS struct strings rules = { 0 }, writable = { 0 };

	access_cover_rules(job->access, &rules);
	access_writable_paths(job->access, &writable);
	for (size_t i = 0; i < writable.count; i++)
		if (add_git_rules(job, writable.item[i], &rules, err) < 0)
			return -1;
	if (give_file(done, strings_pack(&rules), "pack the coverer's rules", err) < 0)
		return -1;
	if (job->plan->fds[FD_OPENS] < 0)
		return 0;
	return jail_mounts_enter(&job->mounts) < 0 ? fail_errno(err, "enter the jail's mounts")
						   : mark_mounts(job, &rules, err);
}
