#include "libexec/cover/look.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/sys/presence.h"
#include "libexec/cover/orders.h"

#define NEW_ENTRIES (IN_CREATE | IN_MOVED_TO)

bool is_out_of_reach(int problem)
{
	return means_absent(problem) || problem == EACCES || problem == ESTALE ||
	       problem == ENAMETOOLONG;
}

bool reached(int result, const char *path)
{
	if (result < 0 && !is_out_of_reach(errno))
		give_up("look at", path);
	return result >= 0;
}

bool look_at(int dir, const char *name, struct stat *status)
{
	return reached(fstatat(dir, name, status, AT_SYMLINK_NOFOLLOW), name);
}

bool is_writable(int dir, const char *name)
{
	AUTO_CLOSE int place = openat(dir, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct statvfs mount;

	return reached(place, name) && reached(fstatvfs(place, &mount), name) &&
	       !(mount.f_flag & ST_RDONLY);
}

bool is_served(int file)
{
	struct statfs filesystem;

	return fstatfs(file, &filesystem) == 0 && filesystem.f_type == FILESYSTEM_FUSE;
}

void walk_watch(struct coverer *coverer, int dir, const char *path, uint32_t events)
{
	const int watch = fchdir(dir) < 0 ? -1
					  : inotify_add_watch(coverer->changes, ".",
							      NEW_ENTRIES | IN_MASK_ADD | events);
	AUTO_FREE char *number = xformat("%d", watch);

	if (watch >= 0)
		json_object_set_new(coverer->watched, number, json_string_nocheck(path));
	else if (!is_out_of_reach(errno))
		coverer->blind = true;
	/* inotify tells nothing of what others change behind a file server. */
	if (is_served(dir))
		coverer->blind = true;
	/* A working directory within a grant would keep that from ending. */
	if (chdir("/") < 0)
		give_up("leave", path);
}
