#include "libexec/warden/surgery.h"

#include <sched.h>
#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/sys/file.h"
#include "lib/sys/mounts.h"

int surgery_enter(struct surgery *surgery)
{
	if (setns(surgery->jail->mounts, CLONE_NEWNS) < 0)
		return -1;
	return surgery->root = open("/", O_PATH | O_CLOEXEC);
}

void surgery_leave(struct surgery *surgery)
{
	close_fd(&surgery->root);
	jail_return_to_host(surgery->jail);
}

int surgery_mask(const struct surgery *surgery, int place)
{
	struct stat status;

	if (place < 0 || fstat(place, &status) < 0)
		return -1;
	return mount_copy(surgery->jail->covers.pins,
			  S_ISDIR(status.st_mode) ? "closed-dir" : "closed-file", MOUNT_READ_ONLY,
			  -1);
}

void piece_add(struct graft *graft, enum piece_kind kind, int parent, const char *path,
	       uint64_t mount)
{
	graft->pieces = xgrow(graft->pieces, graft->count, sizeof(*graft->pieces));
	graft->pieces[graft->count++] =
		(struct piece){ kind, parent, xstrdup(strrchr(path, '/') + 1), mount };
}

bool piece_is_in_place(const struct jail *jail, const struct piece *piece)
{
	AUTO_CLOSE int there = open_beneath(piece->parent, piece->name, O_PATH | O_NOFOLLOW);

	return there >= 0 && mount_id(jail->proc_self, there) == piece->mount;
}
