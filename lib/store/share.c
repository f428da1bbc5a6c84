#include "lib/store/share.h"

#include <limits.h>
#include <linux/openat2.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/policy/guarded.h"
#include "lib/store/account.h"
#include "lib/store/bases.h"
#include "lib/sys/disk_room.h"
#include "lib/sys/file.h"
#include "lib/sys/ids.h"
#include "lib/sys/mount_table.h"
#include "lib/sys/mounts.h"
#include "lib/sys/trusted.h"

/* Whether the share, or anything that is mounted within it, is another name for `other`. */
static bool reaches(const struct mount_table *mounts, const char *path, const struct place *share,
		    const struct place *other)
{
	for (size_t i = 0; i < mounts->count; i++)
		/* A file that the host has masked with /dev/null gives nothing of /dev away. */
		if (path_within(mounts->entries[i].point, path) &&
		    !(text_equal(other->path, "/") &&
		      text_equal(mounts->entries[i].root.path, "/null")) &&
		    places_overlap(&mounts->entries[i].root, other))
			return true;
	return places_overlap(share, other);
}

static int check_aliases(int fd, const char *path, bool writable, struct error *err)
{
	AUTO_MOUNT_TABLE struct mount_table mounts = { 0 };
	struct place share, other;
	int result = 0;

	if (mount_table_read(&mounts) < 0 || mount_table_place(&mounts, fd, path, &share) < 0)
		return fail_errno(err, "find the mount of %s", path);
	for (const struct guarded *g = guarded_paths; result == 0 && g->path; g++) {
		if (!writable && g->readable)
			continue;
		if (mount_table_locate(&mounts, g->path, &other) < 0) {
			result = errno == ENOENT ? 0 : fail_errno(err, "find %s", g->path);
			continue;
		}
		if (reaches(&mounts, path, &share, &other))
			result = share_refuse(path, g->path, g->what, err);
		free(other.path);
	}
	free(share.path);
	return result;
}

int share_check_kinds(int fd, const char *path, struct error *err)
{
	AUTO_MOUNT_TABLE struct mount_table mounts = { 0 };
	struct statx top;

	if (mount_table_read(&mounts) < 0 ||
	    statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_MNT_ID, &top) < 0)
		return fail_errno(err, "find the mount of %s", path);
	for (const struct mount_entry *each = mounts.entries; each < mounts.entries + mounts.count;
	     each++) {
		const bool within =
			path_within(each->point, path) && !text_equal(each->point, path);

		if ((within || each->id == top.stx_mnt_id) && !mount_type_holds_files(each->type) &&
		    !text_equal(each->root.path, "/null"))
			return fail(
				err,
				"%s has %s mounted at %s; share other paths, beside or below that",
				path, each->type, each->point);
	}
	return 0;
}

int share_check_opened(int fd, const char *path, struct error *err)
{
	struct stat share;

	if (fd < 0 && errno == ELOOP)
		return fail(err, "%s passes through a symbolic link; name the real path", path);
	if (fd < 0 || fstat(fd, &share) < 0)
		return fail_errno(err, "%s", path);
	if (!S_ISDIR(share.st_mode) && !S_ISREG(share.st_mode))
		return fail(err, "%s is neither a directory nor a regular file", path);
	return 0;
}

/* Only an open that asks for a directory has autofs mount one. */
static int open_share(int dir, const char *path, int flags)
{
	const int fd = open_resolved(dir, path, flags | O_DIRECTORY, RESOLVE_NO_SYMLINKS);

	return fd < 0 && errno == ENOTDIR ? open_resolved(dir, path, flags, RESOLVE_NO_SYMLINKS)
					  : fd;
}

int share_reach(const char *path, const char *name)
{
	AUTO_ACCOUNT struct account account = { 0 };
	const int fd = open_share(AT_FDCWD, path, O_PATH);
	struct error unknown;

	if (fd >= 0 || errno != EACCES || !name || geteuid() != 0)
		return fd;
	if (account_lookup(name, &account, &unknown) < 0) {
		errno = EACCES;
		return -1;
	}
	return open_as(
		&(struct file_ids){ account.uid, account.gid, account.gids, account.groups.count },
		open_share, AT_FDCWD, path);
}

int share_open(const char *path, bool writable, const char *account, struct error *err)
{
	AUTO_FREE char *home = xformat("%s/%s", JAIL_HOMES, account);

	if (paths_overlap(path, home))
		return share_refuse(path, home, "where the workspace appears", err);

	AUTO_CLOSE int fd = share_reach(path, account);
	return share_check_opened(fd, path, err) < 0 || check_aliases(fd, path, writable, err) < 0
		       ? -1
		       : take_fd(&fd);
}

int base_check(const char *path, bool for_root, struct error *err)
{
	AUTO_FREE char *real = realpath(path, NULL);
	AUTO_FREE char *programs = xformat("%s/bin", path);
	struct stat status;

	AUTO_FREE char *name = base_name(path);
	AUTO_JSON json_t *record = name ? base_read_record(name, err) : NULL;

	if (name && !record)
		return -1;
	AUTO_CLOSE int top = real ? open(real, O_PATH | O_CLOEXEC) : -1;
	if (top < 0)
		return fail_errno(err, "base = %s", path);
	if (lstat(programs, &status) < 0)
		return fail(err, "base = %s has no bin; unpack a root filesystem there", path);
	if (file_check_trusted(path, err) < 0 || check_aliases(top, real, false, err) < 0)
		return fail_within(err, "base");
	for (bool more = for_root; more; more = path_up(real))
		if (stat(real, &status) < 0 || !(status.st_mode & S_IXOTH))
			return fail(err,
				    "with user = root, anyone must be able to enter the base; an "
				    "admin can run: "
				    "chmod o+x %s",
				    real);
	return 0;
}

int share_mount(int source, const char *path, uint64_t attributes, int userns, struct error *err)
{
	const int copy = mount_copy(source, "", attributes, userns);

	if (copy < 0 && errno == EINVAL)
		return fail(err,
			    "%s is on a filesystem without idmapped mounts; move it to ext4, XFS "
			    "or btrfs",
			    path);
	return copy < 0 ? fail_errno(err, "mount %s", path) : copy;
}

int share_check_room(int fd, const char *path, struct error *err)
{
	const int64_t room = disk_room(fd, DISK_HALF_RESERVE);

	if (room == DISK_ROOM_UNKNOWN)
		return fail_errno(err, "look at %s", path);
	if (room < 0)
		return fail(err,
			    "the filesystem of %s is nearly full, and the rest is the host's; make "
			    "room",
			    path);
	return 0;
}

int share_gauge(int fd, const char *path, struct error *err)
{
	const int copy = mount_copy(fd, "", MOUNT_READ_ONLY, -1);

	return copy < 0 ? fail_errno(err, "keep %s open", path) : copy;
}
