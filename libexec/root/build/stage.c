#include "libexec/root/build/stage.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/sys/file.h"
#include "lib/sys/mounts.h"

int stage_mask(const struct stage *stage, int place, bool readable)
{
	struct stat status;

	if (place < 0 || fstat(place, &status) < 0)
		return -1;

	AUTO_FREE char *name = xformat("masks/%s-%s", readable ? "empty" : "closed",
				       S_ISDIR(status.st_mode) ? "dir" : "file");
	AUTO_CLOSE int mask = mount_copy(stage->scratch.top, name, MOUNT_READ_ONLY, -1);
	return mount_attach(mask, place);
}

int stage_empty_dir(struct stage *stage, const char *path, mode_t mode)
{
	AUTO_CLOSE int there = open_beneath(stage->root.top, path, O_PATH | O_DIRECTORY);

	if (there < 0)
		return tree_dir(&stage->root, path, mode);

	const struct tree scratch = { stage->scratch.top, stage->root.uid, stage->root.gid, 0700 };
	AUTO_FREE char *name = xformat("/covers/%u", stage->covers++);
	AUTO_CLOSE int dir = tree_open_dir(&scratch, name, mode);
	AUTO_CLOSE int cover = dir < 0 ? -1 : mount_copy(dir, "", MOUNT_PLAIN, -1);
	return mount_attach(cover, there);
}
