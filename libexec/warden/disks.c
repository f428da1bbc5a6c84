/*
 * Keeps a jail from filling a filesystem that no quota guards. The kernel cannot do that for us, so
 * we look at the free space: the less there is, the more often. A jail without processes costs
 * nothing.
 */
#include <linux/falloc.h>
#include <sys/param.h>
#include <sys/statvfs.h>

#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/sys/file.h"
#include "libexec/warden/serve.h"

#define RESERVE_LEAST (256 * MIB)
#define RESERVE_MOST (4 * GIB)
#define BYTES_PER_INODE (16 * KIB)
#define FASTEST_BYTES_PER_MS (4 * MIB)
#define LOOK_MS_LEAST 10
#define LOOK_MS_MOST 60000
#define ROOM_UNKNOWN (INT64_MIN / 2) /* it counts as none */

/* What is left to the host: a tenth, and on a small filesystem a quarter. */
static int64_t reserve_of(uint64_t size)
{
	return (int64_t)MIN(MAX(size / 10, MIN(size / 4, RESERVE_LEAST)), RESERVE_MOST);
}

/*
 * The bytes that are free beyond that share of the reserve, or inodes worth as much if those are
 * fewer.
 */
static int64_t room_on(int fd, int64_t divisor)
{
	struct statvfs space;

	if (fstatvfs(fd, &space) < 0)
		return ROOM_UNKNOWN;

	const int64_t bytes = (int64_t)(space.f_bavail * space.f_frsize) -
			      reserve_of(space.f_blocks * space.f_frsize) / divisor;
	const uint64_t most = INT64_MAX / BYTES_PER_INODE;
	const int64_t inodes = (int64_t)(MIN(space.f_favail, most) * BYTES_PER_INODE) -
			       reserve_of(MIN(space.f_files, most) * BYTES_PER_INODE) / divisor;
	return !space.f_blocks ? INT64_MAX : space.f_files ? MIN(bytes, inodes) : bytes;
}

int disks_add(struct jail *jail, int fd, const char *path, struct error *err)
{
	struct disks *disks = &jail->disks;
	struct stat status;

	if (jail_setting(jail, KEY_DISK) == UNLIMITED)
		return 0;

	const int64_t room = room_on(fd, 2);
	if (room == ROOM_UNKNOWN || fstat(fd, &status) < 0)
		return fail_errno(err, "look at %s", path);
	/* Until then it is let in, so that it can delete what it has written. */
	if (room < 0)
		return fail(err,
			    "the filesystem of %s is nearly full, and the rest is the host's; make "
			    "room",
			    path);
	for (size_t i = 0; i < disks->count; i++)
		if (disks->item[i].device == status.st_dev)
			return 0;
	disks->item = xgrow(disks->item, disks->count, sizeof(*disks->item));
	disks->item[disks->count] =
		(struct disk){ fcntl(fd, F_DUPFD_CLOEXEC, 0), status.st_dev, room_on(fd, 1) };
	return disks->item[disks->count++].fd < 0 ? fail_errno(err, "keep %s open", path) : 0;
}

static bool has_processes(const struct jail *jail)
{
	AUTO_FREE char *path = xformat("/proc/%d/task/%d/children", jail->init_pid, jail->init_pid);
	AUTO_FREE char *children = file_read(AT_FDCWD, path);

	return !children || children[0];
}

static void look(evutil_socket_t none, short what, void *context)
{
	struct server *server = context;
	struct disks *disks = &server->jail->disks;
	int64_t least = INT64_MAX;
	uint64_t cpu_us = UINT64_MAX;
	bool filling = false;

	(void)none;
	file_number(server->jail->cgroups[CGROUP_JAIL], "cpu.stat", "usage_usec", &cpu_us);
	for (struct disk *disk = disks->item; disk < disks->item + disks->count; disk++) {
		const int64_t room = room_on(disk->fd, 1);

		/* Below the reserve, a login's own few blocks are not held against it. */
		filling = filling ||
			  (room < 0 && (disk->most >= 0 || room < disk->most - (int64_t)MIB));
		disk->most = room >= 0 || cpu_us == disks->cpu_us ? room : MAX(room, disk->most);
		least = MIN(least, room);
	}
	/* A jail that has not run since has not written. */
	if (filling && cpu_us != disks->cpu_us) {
		channels_report(server, LIMIT_BIT(HOST_DISK));
		server_end(server, "host_disk");
		return;
	}
	disks->cpu_us = cpu_us == UINT64_MAX ? 0 : cpu_us;
	disks->promised = 0;

	const uint64_t ms = least < 0 ? 0 : (uint64_t)least / FASTEST_BYTES_PER_MS;
	const uint64_t next_ms = MIN(MAX(ms, LOOK_MS_LEAST), LOOK_MS_MOST);
	const struct timeval delay = { (time_t)(next_ms / 1000),
				       (suseconds_t)(next_ms % 1000 * 1000) };
	if ((!what || has_processes(server->jail) || server->channel_count) &&
	    event_add(server->disk_timer, &delay) < 0)
		server_end(server, "error");
}

void disks_watch(struct server *server)
{
	if (!server->jail->disks.count)
		return;
	if (!server->disk_timer &&
	    !(server->disk_timer = evtimer_new(server->events, look, server)))
		server_end(server, "error");
	else if (!evtimer_pending(server->disk_timer, NULL))
		look(-1, 0, server);
}

bool disks_admit(struct server *server, uint64_t mode, uint64_t length)
{
	const struct timeval soon = { 0, LOOK_MS_LEAST * 1000L };
	struct disks *disks = &server->jail->disks;

	if (!server->disk_timer || mode & (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_COLLAPSE_RANGE))
		return true;
	/*
	 * Which file it is could change after we have looked, so each filesystem must have the
	 * room.
	 */
	for (size_t i = 0; i < disks->count; i++) {
		const int64_t room = room_on(disks->item[i].fd, 1) - (int64_t)disks->promised;

		if (room < 0 || length > (uint64_t)room)
			return false;
	}
	if (!disks->promised)
		event_add(server->disk_timer, &soon);
	disks->promised += length;
	return true;
}
