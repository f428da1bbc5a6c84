#include "lib/sys/cgroup_remove.h"

#include <poll.h>
#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/sys/cgroup.h"
#include "lib/sys/file.h"
#include "lib/sys/presence.h"
#include "lib/sys/process.h"

#define EMPTY_STEP_MS 20

/*
 * systemd removes a scope by itself, once it has seen it empty. If the cgroup were gone before
 * that, the unit would stay for good. Reading also arms the notification.
 */
static bool is_settled(const char *path, int events)
{
	char state[64] = "";
	const bool empty = pread(events, state, sizeof(state) - 1, 0) < 0
				   ? !file_exists(path)
				   : strstr(state, "populated 0") != NULL;

	if (!file_exists(SYSTEMD_MARK))
		return rmdir(path) == 0 || errno == ENOENT;
	errno = EBUSY;
	return empty;
}

int cgroup_destroy(const char *account, const char *jail, int wait_ms, struct error *err)
{
	AUTO_FREE char *path = cgroup_path(CGROUP_JAIL, account, jail);
	AUTO_CLOSE int dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSE int events = openat(dir, "cgroup.events", O_RDONLY | O_CLOEXEC);

	for (const uint64_t start = clock_ms(); !is_settled(path, events);) {
		if (errno != EBUSY || clock_ms() - start >= (uint64_t)wait_ms)
			return fail_errno(err, "remove %s", path);
		file_write(dir, "cgroup.kill", "1");
		poll(&(struct pollfd){ events, POLLPRI, 0 }, 1, EMPTY_STEP_MS);
	}
	return 0;
}

void cgroup_prune(const char *account)
{
	if (file_exists(SYSTEMD_MARK))
		return;
	for (int level = CGROUP_ACCOUNT; level <= CGROUP_ALL; level++) {
		AUTO_FREE char *path = cgroup_path((enum cgroup_level)level, account, NULL);

		if (cgroup_has_level((enum cgroup_level)level, account))
			rmdir(path);
	}
}
