#include "libexec/root/build/stage.h"

#include <linux/openat2.h>
#include <sys/statvfs.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/sys/file.h"
#include "lib/sys/mount_new.h"
#include "lib/sys/mounts.h"

int stage_open(struct stage *stage, const char *options, struct error *err)
{
	const struct jail *jail = stage->jail;
	const int scratch = mount_new("tmpfs", options, MOUNT_PLAIN);

	if (mount_attach_path(scratch, STAGE_DIR) < 0)
		return fail_errno(err, "mount the scratch space");
	stage->scratch = (struct tree){ scratch, 0, 0, .parents = 0700 };
	stage->root =
		(struct tree){ scratch, jail->record.base, jail->record.base, .parents = 0755 };
	stage->root.top = tree_open_dir(&stage->root, "/root", 0755);
	stage->own = stage->root;
	stage->own.uid = idmap_host_id(&jail->uids, jail->account.uid);
	stage->own.gid = idmap_host_id(&jail->gids, jail->account.gid);
	/* Masks belong to the host's root, over whose files nothing in the jail has any power. */
	if (stage->root.top < 0 || tree_dir(&stage->scratch, "/masks/empty-dir", 0555) < 0 ||
	    tree_dir(&stage->scratch, "/masks/closed-dir", 0) < 0 ||
	    tree_file(&stage->scratch, "/masks/empty-file", 0444, "") < 0 ||
	    tree_file(&stage->scratch, "/masks/closed-file", 0, "") < 0)
		return fail_errno(err, "fill the scratch space");
	return 0;
}

int stage_open_live(struct stage *stage, struct jail *jail, const struct jail_mounts *mounts)
{
	const int root = jail_mounts_enter(mounts) < 0 ? -1 : open("/", O_PATH | O_CLOEXEC);

	jail_mounts_leave(mounts);
	*stage = (struct stage){ .jail = jail,
				 .root = { root, jail->record.base, jail->record.base, 0755, true },
				 .home = jail->access.home,
				 .live = mounts };
	return root;
}

int stage_read_mounts(const struct stage *stage, struct mount_table *table)
{
	const int result = jail_mounts_enter(stage->live) < 0
				   ? -1
				   : mount_table_read_at(stage->live->proc_self, table);

	jail_mounts_leave(stage->live);
	return result;
}

char *stage_read_public(const struct stage *stage, const char *path)
{
	/* In a live jail, its root may have put a link or a FIFO there. */
	AUTO_CLOSE int file = open_resolved(stage->root.top, path, O_RDONLY | O_NONBLOCK,
					    RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS |
						    (stage->live ? RESOLVE_NO_SYMLINKS : 0));
	struct stat status;

	if (file < 0 || fstat(file, &status) < 0 || !S_ISREG(status.st_mode) ||
	    !(status.st_mode & S_IROTH))
		return NULL;
	return file_read_fd(file, NULL);
}

/* By its filesystem too, since the agent can give any directory of its own the mode 0. */
static bool is_mask(const struct stage *stage, int place, const struct stat *status)
{
	struct stat first, later;
	struct statvfs mount;

	return !(status->st_mode & 07777) && mount_is_root(place, "") > 0 &&
	       fstatvfs(place, &mount) == 0 && mount.f_flag & ST_RDONLY &&
	       fstat(stage->root.top, &first) == 0 && fstat(stage->live->pins, &later) == 0 &&
	       (status->st_dev == first.st_dev || status->st_dev == later.st_dev);
}

int stage_mask(const struct stage *stage, int place, bool readable)
{
	struct stat status;

	if (place < 0 || fstat(place, &status) < 0)
		return -1;
	if (stage->live && is_mask(stage, place, &status))
		return 0;

	AUTO_FREE char *name = xformat("masks/%s-%s", readable ? "empty" : "closed",
				       S_ISDIR(status.st_mode) ? "dir" : "file");
	AUTO_CLOSE int mask = stage->live
				      ? jail_mounts_mask(stage->live, place)
				      : mount_copy(stage->scratch.top, name, MOUNT_READ_ONLY, -1);
	return mount_attach(mask, place);
}

int stage_empty_dir(struct stage *stage, const char *path, mode_t mode)
{
	AUTO_CLOSE int there = open_beneath(stage->root.top, path, O_PATH | O_DIRECTORY);

	if (there < 0)
		return tree_dir(&stage->root, path, mode);

	const struct tree scratch = { stage->scratch.top, stage->root.uid, stage->root.gid,
				      .parents = 0700 };
	AUTO_FREE char *name = xformat("/covers/%u", stage->covers++);
	AUTO_CLOSE int dir = tree_open_dir(&scratch, name, mode);
	AUTO_CLOSE int cover = dir < 0 ? -1 : mount_copy(dir, "", MOUNT_PLAIN, -1);
	return mount_attach(cover, there);
}
