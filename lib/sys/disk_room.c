#include "lib/sys/disk_room.h"

#include <sys/param.h>
#include <sys/statvfs.h>

#define RESERVE_LEAST (256 * MIB)
#define RESERVE_MOST (4 * GIB)
#define ROOM_UNKNOWN (INT64_MIN / 2) /* it counts as none */

/* A tenth, and on a small filesystem a quarter. */
static int64_t reserve_of(uint64_t size)
{
	return (int64_t)MIN(MAX(size / 10, MIN(size / 4, RESERVE_LEAST)), RESERVE_MOST);
}

static int64_t room_beyond(int fd, int64_t divisor)
{
	struct statvfs space;

	if (fstatvfs(fd, &space) < 0)
		return ROOM_UNKNOWN;

	const int64_t bytes = (int64_t)(space.f_bavail * space.f_frsize) -
			      reserve_of(space.f_blocks * space.f_frsize) / divisor;
	const uint64_t most = INT64_MAX / DISK_BYTES_PER_INODE;
	const int64_t inodes =
		(int64_t)(MIN(space.f_favail, most) * DISK_BYTES_PER_INODE) -
		reserve_of(MIN(space.f_files, most) * DISK_BYTES_PER_INODE) / divisor;
	return !space.f_blocks ? INT64_MAX : space.f_files ? MIN(bytes, inodes) : bytes;
}

int64_t disk_room(int fd)
{
	return room_beyond(fd, 1);
}

int disk_check(int fd, const char *path, struct error *err)
{
	const int64_t room = room_beyond(fd, 2);

	if (room == ROOM_UNKNOWN)
		return fail_errno(err, "look at %s", path);
	if (room < 0)
		return fail(err,
			    "the filesystem of %s is nearly full, and the rest is the host's; make "
			    "room",
			    path);
	return 0;
}
