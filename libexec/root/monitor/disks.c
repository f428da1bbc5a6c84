#include "libexec/root/monitor/disks.h"

#include <linux/falloc.h>
#include <sys/param.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/sys/disk_room.h"
#include "lib/sys/file.h"
#include "lib/sys/loop.h"
#include "libexec/root/monitor/jail.h"

#define FASTEST_BYTES_PER_MS (4 * MIB)
#define LOOK_MS_LEAST 10
#define LOOK_MS_MOST 60000

static struct disk {
	int fd;
	const void *grant;
	int64_t most; /* room that it has had lately */
} disks[DISKS_MAX + GRANTS_MAX];
static size_t count;
static uint64_t last_cpu_us; /* at the last look */
static uint64_t promised;    /* to fallocate since then */
static struct wakeup *timer;

void disks_add(int fd, const void *grant)
{
	if (count < COUNT(disks))
		disks[count++] = (struct disk){ fd, grant, disk_room(fd, DISK_WHOLE_RESERVE) };
	else
		loop_end("error");
}

void disks_forget(const void *grant)
{
	for (size_t i = count; i--;)
		if (disks[i].grant == grant && close(disks[i].fd) == 0)
			disks[i] = disks[--count];
}

static void look(void *unused)
{
	AUTO_FREE char *path = xformat("/proc/%d/task/%d/children", jail->init, jail->init);
	AUTO_FREE char *processes = file_read(AT_FDCWD, path);
	int64_t least = INT64_MAX;
	uint64_t cpu_us = UINT64_MAX;
	bool filling = false;

	(void)unused;
	file_number(jail->fds[FD_CGROUP], "cpu.stat", "usage_usec", &cpu_us);
	for (struct disk *disk = disks; disk < disks + count; disk++) {
		const int64_t room = disk_room(disk->fd, DISK_WHOLE_RESERVE);

		/* Within the reserve, allow the few blocks that a login itself writes. */
		filling = filling ||
			  (room < 0 && (disk->most >= 0 || room < disk->most - (int64_t)MIB));
		disk->most = room >= 0 || cpu_us == last_cpu_us ? room : MAX(room, disk->most);
		least = MIN(least, room);
	}
	/* A jail that has used no CPU since the last look has written nothing. */
	if (filling && cpu_us != last_cpu_us)
		loop_end("host_disk");
	last_cpu_us = cpu_us == UINT64_MAX ? 0 : cpu_us;
	promised = 0;

	const uint64_t ms = least < 0 ? 0 : (uint64_t)least / FASTEST_BYTES_PER_MS;
	if (!processes || processes[0])
		loop_delay(timer, MIN(MAX(ms, LOOK_MS_LEAST), LOOK_MS_MOST));
}

void disks_start(void)
{
	timer = loop_timer(look, NULL);
	for (size_t i = 0; i < jail->disk_count; i++)
		disks_add(jail->disks[i], NULL);
}

void disks_watch(void)
{
	if (count && !loop_is_delayed(timer))
		loop_delay(timer, LOOK_MS_LEAST);
}

bool disks_admit(uint64_t mode, uint64_t length)
{
	if (!count || mode & (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_COLLAPSE_RANGE))
		return true;
	/* The descriptor could change after we have looked, so each filesystem needs the room. */
	for (size_t i = 0; i < count; i++) {
		const int64_t room = disk_room(disks[i].fd, DISK_WHOLE_RESERVE) - (int64_t)promised;

		if (room < 0 || length > (uint64_t)room)
			return false;
	}
	if (!promised)
		loop_delay(timer, LOOK_MS_LEAST);
	promised += length;
	return true;
}
