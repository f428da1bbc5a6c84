#include "libexec/root/helper/mount.h"

#include <linux/magic.h>
#include <sys/statfs.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/pattern.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/policy/cover.h"
#include "lib/store/share.h"
#include "lib/store/share_server.h"
#include "lib/sys/file.h"
#include "lib/sys/ids.h"
#include "lib/sys/mount_table.h"
#include "lib/sys/mounts.h"
#include "libexec/root/helper/judge.h"

/* The jail's mounts, once we are within them. */
struct site {
	const struct job *job;
	int root;
};

/* The monitor must hear of each step to undo it. If it cannot be told, we exit. */
static void tell_piece(enum piece_kind kind, int parent, const char *path, uint64_t mount)
{
	struct message news = { .type = MSG_PIECE,
				.piece = { kind, -1, mount, "" },
				.fds = { parent } };

	text_copy(news.piece.name, sizeof(news.piece.name), strrchr(path, '/') + 1);
	if (message_send(PARENT_FD, &news) < 0)
		_exit(1);
}

static int open_parent(const struct site *site, const char *path)
{
	AUTO_FREE char *parent = xstrdup(path);

	path_up(parent);
	return open_beneath(site->root, parent, O_PATH | O_DIRECTORY);
}

/* Nothing is ever made in a directory of the host's. */
static bool is_scratch(const struct site *site, int dir)
{
	struct statfs filesystem;
	struct stat here, root;

	return fstat(dir, &here) == 0 && fstat(site->root, &root) == 0 &&
	       (here.st_dev == root.st_dev ||
		(fstatfs(dir, &filesystem) == 0 && filesystem.f_type == OVERLAYFS_SUPER_MAGIC));
}

static int make_place(const struct site *site, const char *path, bool directory)
{
	AUTO_CLOSE int there = open_beneath(site->root, path, O_PATH);
	AUTO_FREE char *above = xstrdup(path);
	const char *name = strrchr(path, '/') + 1;
	const uid_t owner = site->job->plan->base;

	if (there >= 0 || errno != ENOENT || !path_up(above) || make_place(site, above, true) < 0)
		return there < 0 ? -1 : 0;

	AUTO_CLOSE int parent = open_parent(site, path);
	errno = ENOENT;
	if (parent < 0 || !is_scratch(site, parent) ||
	    (directory ? mkdirat(parent, name, 0755) : mknodat(parent, name, S_IFREG, 0)) < 0)
		return -1;

	const int given = fchownat(parent, name, owner, owner, AT_SYMLINK_NOFOLLOW);
	tell_piece(PIECE_PLACE, parent, path, 0);
	return given;
}

/* Takes over `mount`, which may be -1. */
static int attach(const struct site *site, enum piece_kind kind, const char *path, int mount)
{
	AUTO_CLOSE int owned = mount;
	AUTO_CLOSE int parent = owned < 0 ? -1 : open_parent(site, path);
	AUTO_CLOSE int place = parent < 0 ? -1 : open_beneath(parent, strrchr(path, '/'), O_PATH);

	if (mount_attach(owned, place) < 0)
		return -1;
	tell_piece(kind, parent, path, jail_mounts_id(&site->job->mounts, owned));
	return 0;
}

/* A mount point cannot be renamed, so what lies below it stays covered. */
static int pin(const struct site *site, const char *top, const char *path)
{
	AUTO_FREE char *parent = xstrdup(path);

	if (!path_up(parent) || text_equal(parent, top))
		return 0;
	if (pin(site, top, parent) < 0)
		return -1;

	AUTO_CLOSE int dir = open_beneath(site->root, parent, O_PATH | O_DIRECTORY);
	if (dir < 0 || mount_is_root(dir, "") > 0)
		return dir < 0 ? -1 : 0;
	return attach(site, PIECE_GRANTED, parent, mount_copy(dir, "", 0, -1));
}

/* A path within the grant that `hide`, `read` or `write` names. */
struct exception {
	const char *path;
	bool hidden;
	int mount; /* a copy of what the jail had there */
};

static size_t find_exceptions(const struct access *access, const char *top,
			      struct exception **found)
{
	size_t shared, count = 0;
	AUTO_FREE const struct value **shares = policy_shares(access->policy, &shared);

	for (size_t i = 0; i < access->hidden.count + shared; i++) {
		const bool hidden = i < access->hidden.count;
		const char *path =
			hidden ? access->hidden.item[i] : shares[i - access->hidden.count]->text;

		if (!path_within(path, top) || text_equal(path, top) || !pattern_is_plain(path))
			continue;
		*found = xgrow(*found, count, sizeof(**found));
		(*found)[count++] = (struct exception){ path, hidden, -1 };
	}
	return count;
}

/* A path within another such path is already copied or masked along with that one. */
static bool is_outermost(const struct exception *all, size_t count, size_t which)
{
	for (size_t i = 0; i < count; i++)
		if (i != which && path_within(all[which].path, all[i].path) &&
		    (i < which || !text_equal(all[which].path, all[i].path)))
			return false;
	return true;
}

/* What root cannot reach in a read-only or served share is left to the coverer. */
static bool needs_no_mask(const struct exception *exception)
{
	return exception->hidden && (errno == ENOENT || errno == ENOTDIR || errno == EACCES);
}

static int restore(const struct site *site, const struct grant *grant, struct exception *exception)
{
	if (grant->kind == GRANT_WRITE && pin(site, grant->subject, exception->path) < 0)
		return needs_no_mask(exception) ? 0 : -1;

	AUTO_CLOSE int place = open_beneath(site->root, exception->path, O_PATH);
	if (attach(site, PIECE_COVER, exception->path,
		   exception->hidden ? jail_mounts_mask(&site->job->mounts, place)
				     : take_fd(&exception->mount)) < 0)
		return needs_no_mask(exception) ? 0 : -1;
	return 0;
}

static int insert(const struct site *site, const struct grant *grant, int *copy,
		  struct exception *exceptions, size_t count)
{
	struct stat status;

	for (size_t i = 0; i < count; i++) {
		if (exceptions[i].hidden || !is_outermost(exceptions, count, i))
			continue;

		AUTO_CLOSE int share = open_beneath(site->root, exceptions[i].path, O_PATH);
		if (share < 0 ||
		    (exceptions[i].mount = mount_copy(share, "", MOUNT_RECURSIVE, -1)) < 0)
			return -1;
	}
	if (fstat(*copy, &status) < 0 ||
	    make_place(site, grant->subject, S_ISDIR(status.st_mode)) < 0 ||
	    attach(site, PIECE_GRANTED, grant->subject, take_fd(copy)) < 0)
		return -1;
	for (size_t i = 0; i < count; i++)
		if (is_outermost(exceptions, count, i) && restore(site, grant, &exceptions[i]) < 0)
			return -1;
	return 0;
}

static int copy_share(const struct job *job, const struct serving *share, int ids,
		      struct error *err)
{
	return share_needs_server(share->source, ids)
		       ? share_serve(job->plan, share, err)
		       : share_mount(share->source, share->path,
				     share->writable ? MOUNT_PLAIN : MOUNT_READ_ONLY, ids, err);
}

/*
 * A grant is a single mount, so that an unmount proves it unused. A copy without the mounts within
 * it would show what they cover, so such a path is refused.
 */
static int check_single(const char *path, struct error *err)
{
	AUTO_MOUNT_TABLE struct mount_table mounts = { 0 };

	if (mount_table_read(&mounts) < 0)
		return fail_errno(err, "read the host's mounts");
	for (size_t i = 0; i < mounts.count; i++)
		if (path_within(mounts.entries[i].point, path) &&
		    !text_equal(mounts.entries[i].point, path))
			return fail(
				err,
				"another filesystem is mounted within %s; ask for paths below it",
				path);
	return 0;
}

int view_add(const struct job *job, int top, const char *path, struct error *err)
{
	const int pins = job->mounts.pins;
	AUTO_FREE char *name = cover_view_name(path);

	if (mount_is_root(pins, name) > 0)
		return 0;

	AUTO_CLOSE int view = copy_share(job, &(struct serving){ path, top, false, false },
					 job->plan->fds[FD_WRITE_IDS], err);
	if (view < 0)
		return -1;

	AUTO_CLOSE int spot = mkdirat(pins, name, 0) < 0 && errno != EEXIST
				      ? -1
				      : open_beneath(pins, name, O_PATH);
	const bool done = jail_mounts_enter(&job->mounts) == 0 && mount_attach(view, spot) == 0;
	jail_mounts_leave(&job->mounts);
	return done ? 0 : fail_errno(err, "look for repositories in %s", path);
}

/* The path is reached only beneath the directory that the admin has named, and through no link. */
static int copy_source(const struct job *job, const struct grant *grant,
		       const struct ceiling *ceiling, struct error *err)
{
	const bool writable = grant->kind == GRANT_WRITE;
	const char *path = grant->subject, *rest = path + strlen(ceiling->grant.subject);
	AUTO_CLOSE int top = share_open(ceiling->grant.subject, writable, job->plan->account, err);

	/* Its repository may lie above it, where the jail sees nothing. */
	if (top < 0 || (writable && rest[0] && view_add(job, top, ceiling->grant.subject, err) < 0))
		return -1;

	/* With the account's own ids, so that a grant passes no directory that it could not. */
	const struct monitor_plan *plan = job->plan;
	const struct file_ids account = { plan->uid, plan->gid, plan->groups, plan->group_count };
	AUTO_CLOSE int source =
		rest[0] ? open_as(&account, open_beneath, top, rest) : take_fd(&top);
	if (source < 0 && errno == ENOENT)
		return fail_errno(err, "ask for a directory above it, such as %s, and not for %s",
				  ceiling->grant.subject, path);
	if (share_check_opened(source, path, err) < 0 || check_single(path, err) < 0)
		return -1;
	const int ids = plan->fds[writable ? FD_WRITE_IDS : FD_READ_IDS];
	const struct serving share = {
		path, source, writable, writable && access_limit(job->access, KEY_DISK) != UNLIMITED
	};
	const bool served = share_needs_server(source, ids);
	/* Landlock's rule must be on a directory above, and none is on the root. */
	if (served && writable && !strchr(path + 1, '/'))
		return fail(err, "%s has no idmapped mounts; ask for a path within it", path);
	if (share.keeps_reserve && !served) {
		AUTO_CLOSE int gauge = share_check_room(source, path, err) < 0
					       ? -1
					       : share_gauge(source, path, err);

		if (gauge < 0)
			return -1;
		tell_piece(PIECE_DISK, gauge, path, 0);
	}
	return copy_share(job, &share, ids, err);
}

int task_mount(const struct job *job, struct message *done, struct error *err)
{
	AUTO_GRANT struct grant grant = { 0 };
	AUTO_FREE struct exception *exceptions = NULL;
	bool asks;
	const struct ceiling *ceiling = judge(job, &grant, &asks, err);
	AUTO_CLOSE int copy = ceiling ? copy_source(job, &grant, ceiling, err) : -1;

	(void)done;
	if (copy < 0)
		return -1;

	const size_t count = find_exceptions(job->access, grant.subject, &exceptions);
	AUTO_CLOSE int root =
		jail_mounts_enter(&job->mounts) < 0 ? -1 : open("/", O_PATH | O_CLOEXEC);
	if (root < 0 || insert(&(struct site){ job, root }, &grant, &copy, exceptions, count) < 0)
		return fail_errno(err, "mount %s in the jail", grant.subject);
	return 0;
}
