#include "libexec/warden/graft.h"

#include <grp.h>
#include <linux/magic.h>
#include <sys/statfs.h>

#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/pattern.h"
#include "lib/base/text.h"
#include "lib/store/share.h"
#include "lib/sys/file.h"
#include "lib/sys/mount_table.h"
#include "lib/sys/mounts.h"
#include "lib/sys/process.h"
#include "libexec/warden/surgery.h"

#define HOLDERS_MS 2000

static int freeze(struct surgery *surgery, struct error *err)
{
	calls_settle(surgery->jail);
	return cgroup_pause(surgery->jail->entry.account, surgery->jail->entry.id, &surgery->pause,
			    err);
}

static void thaw(struct surgery *surgery)
{
	cgroup_resume(surgery->jail->entry.account, surgery->jail->entry.id, &surgery->pause);
}

static int open_parent(const struct surgery *surgery, const char *path)
{
	AUTO_FREE char *parent = xstrdup(path);

	path_up(parent);
	return open_beneath(surgery->root, parent, O_PATH | O_DIRECTORY);
}

/* Nothing is ever made in a directory of the host's. */
static bool is_scratch(const struct surgery *surgery, int dir)
{
	struct statfs filesystem;
	struct stat here, root;

	return fstat(dir, &here) == 0 && fstat(surgery->root, &root) == 0 &&
	       (here.st_dev == root.st_dev ||
		(fstatfs(dir, &filesystem) == 0 && filesystem.f_type == OVERLAYFS_SUPER_MAGIC));
}

static int make_place(const struct surgery *surgery, const char *path, bool directory)
{
	AUTO_CLOSE int there = open_beneath(surgery->root, path, O_PATH);
	AUTO_FREE char *above = xstrdup(path);
	const char *name = strrchr(path, '/') + 1;
	const uid_t owner = surgery->jail->record.base;

	if (there >= 0 || errno != ENOENT || !path_up(above) ||
	    make_place(surgery, above, true) < 0)
		return there < 0 ? -1 : 0;

	AUTO_CLOSE int parent = open_parent(surgery, path);
	errno = ENOENT;
	if (parent < 0 || !is_scratch(surgery, parent) ||
	    (directory ? mkdirat(parent, name, 0755) : mknodat(parent, name, S_IFREG, 0)) < 0)
		return -1;

	const int given = fchownat(parent, name, owner, owner, AT_SYMLINK_NOFOLLOW);
	piece_add(surgery->graft, PIECE_PLACE, take_fd(&parent), path, 0);
	return given;
}

/* Takes over `mount`, which may be -1. */
static int attach(const struct surgery *surgery, enum piece_kind kind, const char *path, int mount)
{
	AUTO_CLOSE int owned = mount;
	AUTO_CLOSE int parent = owned < 0 ? -1 : open_parent(surgery, path);
	AUTO_CLOSE int place = parent < 0 ? -1 : open_beneath(parent, strrchr(path, '/'), O_PATH);

	if (mount_attach(owned, place) < 0)
		return -1;
	piece_add(surgery->graft, kind, take_fd(&parent), path,
		  mount_id(surgery->jail->proc_self, owned));
	return 0;
}

/* As in root_shares.c: a mount point cannot be renamed, so what lies below it stays covered. */
static int pin(const struct surgery *surgery, const char *top, const char *path)
{
	AUTO_FREE char *parent = xstrdup(path);

	if (!path_up(parent) || text_equal(parent, top))
		return 0;
	if (pin(surgery, top, parent) < 0)
		return -1;

	AUTO_CLOSE int dir = open_beneath(surgery->root, parent, O_PATH | O_DIRECTORY);
	if (dir < 0 || mount_is_root(dir, "") > 0)
		return dir < 0 ? -1 : 0;
	return attach(surgery, PIECE_GRANTED, parent, mount_copy(dir, "", 0, -1));
}

/* A path within the grant on which the policy has its own say. */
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

/* One within another comes along with that other's copy, or goes under its mask. */
static bool is_outermost(const struct exception *all, size_t count, size_t which)
{
	for (size_t i = 0; i < count; i++)
		if (i != which && path_within(all[which].path, all[i].path) &&
		    (i < which || !text_equal(all[which].path, all[i].path)))
			return false;
	return true;
}

static int restore(const struct surgery *surgery, const struct grant *grant,
		   struct exception *exception)
{
	if (grant->kind == GRANT_WRITE && pin(surgery, grant->subject, exception->path) < 0)
		return exception->hidden && (errno == ENOENT || errno == ENOTDIR) ? 0 : -1;

	AUTO_CLOSE int place = open_beneath(surgery->root, exception->path, O_PATH);
	if (attach(surgery, PIECE_COVER, exception->path,
		   exception->hidden ? surgery_mask(surgery, place) : take_fd(&exception->mount)) <
	    0)
		return exception->hidden && (errno == ENOENT || errno == ENOTDIR) ? 0 : -1;
	return 0;
}

static int insert(const struct surgery *surgery, const struct grant *grant, int *copy,
		  struct exception *exceptions, size_t count)
{
	struct stat status;

	for (size_t i = 0; i < count; i++) {
		if (exceptions[i].hidden || !is_outermost(exceptions, count, i))
			continue;

		AUTO_CLOSE int share = open_beneath(surgery->root, exceptions[i].path, O_PATH);
		if (share < 0 ||
		    (exceptions[i].mount = mount_copy(share, "", MOUNT_RECURSIVE, -1)) < 0)
			return -1;
	}
	if (fstat(*copy, &status) < 0 ||
	    make_place(surgery, grant->subject, S_ISDIR(status.st_mode)) < 0 ||
	    attach(surgery, PIECE_GRANTED, grant->subject, take_fd(copy)) < 0)
		return -1;
	for (size_t i = 0; i < count; i++)
		if (is_outermost(exceptions, count, i) &&
		    restore(surgery, grant, &exceptions[i]) < 0)
			return -1;
	return 0;
}

/* With the account's own ids, so that a grant passes no directory that the account could not. */
static int open_as_account(const struct account *account, int ceiling, const char *path)
{
	AUTO_CLOSE int found = setgroups(account->groups.count, account->gids) == 0 &&
					       set_file_ids(account->uid, account->gid)
				       ? open_beneath(ceiling, path, O_PATH)
				       : -1;
	const int problem = errno;

	if (!set_file_ids(0, 0) || setgroups(0, NULL) < 0)
		_exit(1);
	errno = problem;
	return take_fd(&found);
}

/* One mount can be proved unused. Without those within it, it would show what they cover. */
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

/* The repository that a granted path belongs to may lie above it, where the jail sees nothing. */
static int add_view(struct jail *jail, int top, const char *ceiling, struct error *err)
{
	struct strings *views = &jail->covers.views;
	struct surgery surgery = { jail, .root = -1 };

	if (text_among(ceiling, (const char *const *)views->item, views->count))
		return 0;

	AUTO_FREE char *name = xformat("view-%zu", views->count);
	AUTO_CLOSE int view = share_copy(jail, top, ceiling, MOUNT_PLAIN, err);
	if (view < 0)
		return -1;

	AUTO_CLOSE int spot = mkdirat(jail->covers.pins, name, 0) < 0 && errno != EEXIST
				      ? -1
				      : open_beneath(jail->covers.pins, name, O_PATH);
	const bool done = surgery_enter(&surgery) >= 0 &&
			  mount_restrict(view, MOUNT_ATTR_RDONLY) == 0 &&
			  mount_attach(view, spot) == 0;
	surgery_leave(&surgery);
	if (!done)
		return fail_errno(err, "look for repositories in %s", ceiling);
	strings_add(views, ceiling);
	return 0;
}

static int copy_source(struct jail *jail, const struct grant *grant, const char *ceiling,
		       struct error *err)
{
	const bool writable = grant->kind == GRANT_WRITE;
	const char *path = grant->subject, *rest = path + strlen(ceiling);
	AUTO_CLOSE int top = share_open(ceiling, writable, jail->account.name, err);

	if (top < 0 || (writable && rest[0] && add_view(jail, top, ceiling, err) < 0))
		return -1;

	AUTO_CLOSE int source =
		rest[0] ? open_as_account(&jail->account, top, rest) : take_fd(&top);
	if (share_check_opened(source, path, err) < 0 || check_single(path, err) < 0)
		return -1;
	return share_copy(jail, source, path, writable ? MOUNT_PLAIN : MOUNT_READ_ONLY, err);
}

/* Returns 0 once the piece is gone, and with it all access through it. */
static int take_out(const struct surgery *surgery, const struct piece *piece)
{
	if (piece->kind == PIECE_PLACE) {
		if (unlinkat(piece->parent, piece->name, AT_REMOVEDIR) < 0 && errno == ENOTDIR)
			unlinkat(piece->parent, piece->name, 0);
		return 0;
	}

	const bool same = piece_is_in_place(surgery->jail, piece);

	/* If the host removes a mount point, the kernel detaches the mount with its users on it. */
	errno = ESTALE;
	if (!same)
		return piece->kind == PIECE_COVER ? 0 : -1;
	if (fchdir(piece->parent) < 0)
		return -1;
	if (piece->kind != PIECE_COVER)
		return umount2(piece->name, UMOUNT_NOFOLLOW);
	/*
	 * The host may have replaced it just now. A cover that stays keeps the grant's mount busy.
	 */
	umount2(piece->name, UMOUNT_NOFOLLOW | MNT_DETACH);
	return 0;
}

/* From the last made to the first. It stops at one that stays. */
static int take_all_out(struct surgery *surgery)
{
	struct graft *graft = surgery->graft;
	int result = surgery_enter(surgery);

	while (result >= 0 && graft->count &&
	       (result = take_out(surgery, &graft->pieces[graft->count - 1])) == 0) {
		close(graft->pieces[--graft->count].parent);
		free(graft->pieces[graft->count].name);
	}
	surgery_leave(surgery);
	return result < 0 ? -1 : 0;
}

/* For a frozen jail. Returns how many were killed, or -1. */
static int force_out(struct surgery *surgery)
{
	int killed = -1;

	if (surgery->graft->covered && covers_pause(surgery->jail) < 0)
		return -1;
	for (uint64_t deadline = UINT64_MAX; take_all_out(surgery) < 0; usleep(1000)) {
		if (errno != EBUSY || clock_ms() > deadline)
			return -1;
		if (killed < 0) {
			killed = holders_kill(surgery->jail, surgery->graft);
			deadline = clock_ms() + HOLDERS_MS;
		}
	}
	return killed < 0 ? 0 : killed;
}

int graft_add(struct jail *jail, const struct grant *grant, const char *ceiling,
	      struct graft *graft, struct error *err)
{
	struct surgery surgery = { jail, graft, .pause.lock = -1, .root = -1 };
	AUTO_FREE struct exception *exceptions = NULL;
	const size_t count = find_exceptions(&jail->access, grant->subject, &exceptions);
	AUTO_CLOSE int copy = copy_source(jail, grant, ceiling, err);

	graft->covered = grant->kind == GRANT_WRITE || jail->access.hidden.count;

	LIST_INSERT_HEAD(&jail->covers.grafts, graft, link);

	/* Nothing may run between the grant's mount and the masks on it. */
	int result = copy < 0 || ((count || graft->covered) && freeze(&surgery, err) < 0) ? -1 : 0;
	if (result == 0) {
		if (surgery_enter(&surgery) < 0 ||
		    insert(&surgery, grant, &copy, exceptions, count) < 0)
			result = fail_errno(err, "mount %s in the jail", grant->subject);
		surgery_leave(&surgery);
	}
	for (size_t i = 0; i < count; i++)
		close_fd(&exceptions[i].mount);
	if (result == 0 && graft->covered)
		result = covers_follow(jail, grant, err);
	if (result == 0 || take_all_out(&surgery) == 0)
		thaw(&surgery);
	close_fd(&surgery.pause.lock);
	return result;
}

int graft_remove(struct jail *jail, struct graft *graft)
{
	struct surgery surgery = { jail, graft, .pause.lock = -1, .root = -1 };
	size_t mounts = 0;
	struct error ignored;
	int killed = 0;

	for (size_t i = 0; i < graft->count; i++)
		mounts += graft->pieces[i].kind != PIECE_PLACE;
	/* Most often there is one mount and nobody on it, and the jail need not stop. */
	if (graft->count && (mounts > 1 || take_all_out(&surgery) < 0))
		killed = freeze(&surgery, &ignored) < 0 ? -1 : force_out(&surgery);
	if (graft->link.le_prev)
		LIST_REMOVE(graft, link);
	if (killed >= 0) {
		thaw(&surgery);
		free(graft->pieces);
		graft->pieces = NULL;
	}
	close_fd(&surgery.pause.lock);
	return killed;
}
