#include "lib/cgroup.h"

#include <poll.h>
#include <string.h>

#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/host.h"

#define EMPTY_STEP_MS 20
#define FREEZE_WAIT_MS 10000

char *cgroup_unit(enum cgroup_level level, const char *account, const char *jail)
{
	char *unit = xstrdup("agentjail");

	if (level == CGROUP_JAIL) {
		xappend(&unit, "-%s.scope", jail);
		return unit;
	}
	if (level == CGROUP_ACCOUNT) {
		/* As systemd escapes them: a dash would nest the slice, and "@" marks a template.
		 */
		xappend(&unit, "-");
		for (const char *c = account; *c; c++)
			xappend(&unit, strchr("-@+\\", *c) ? "\\x%02x" : "%c", *c);
	}
	xappend(&unit, ".slice");
	return unit;
}

char *cgroup_path(enum cgroup_level level, const char *account, const char *jail)
{
	const char *root = host_cgroup_root();
	char *path = xstrdup(root ? root : "/sys/fs/cgroup");

	for (int above = CGROUP_ALL; above >= (int)level; above--) {
		AUTO_FREE char *unit = cgroup_unit((enum cgroup_level)above, account, jail);

		xappend(&path, "/%s", unit);
	}
	return path;
}

int cgroup_destroy(const char *account, const char *jail, int wait_ms, struct error *err)
{
	AUTO_FREE char *path = cgroup_path(CGROUP_JAIL, account, jail);
	AUTO_CLOSE int dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSE int events = openat(dir, "cgroup.events", O_RDONLY | O_CLOEXEC);

	/* systemd removes a scope by itself once it is empty, so it may go at any point. */
	for (int waited = 0; rmdir(path) < 0 && errno != ENOENT; waited += EMPTY_STEP_MS) {
		struct pollfd changed = { .fd = events, .events = POLLPRI };
		char state[64];

		if (errno != EBUSY || waited >= wait_ms)
			return fail_errno(err, "remove %s", path);
		/* Reading arms the notification. */
		if (pread(events, state, sizeof(state), 0) < 0)
			changed.fd = -1;
		file_write(dir, "cgroup.kill", "1");
		poll(&changed, 1, EMPTY_STEP_MS);
	}
	return 0;
}

bool cgroup_is_frozen(const char *account, const char *jail)
{
	AUTO_FREE char *path = cgroup_path(CGROUP_JAIL, account, jail);
	uint64_t frozen;

	xappend(&path, "/cgroup.freeze");
	return file_number(AT_FDCWD, path, NULL, &frozen) == 0 && frozen;
}

int cgroup_freeze(const char *account, const char *jail, bool frozen, struct error *err)
{
	AUTO_FREE char *path = cgroup_path(CGROUP_JAIL, account, jail);
	AUTO_CLOSE int dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	uint64_t now;

	if (dir < 0 || file_write(dir, "cgroup.freeze", frozen ? "1" : "0") < 0)
		return fail_errno(err, "%s jail %s", frozen ? "freeze" : "thaw", jail);
	for (int waited = 0;
	     file_number(dir, "cgroup.events", "frozen", &now) == 0 && now != frozen; waited++) {
		if (waited == FREEZE_WAIT_MS)
			return fail(err, "a process of jail %s is stuck in the kernel", jail);
		usleep(1000);
	}
	return 0;
}

void cgroup_prune(const char *account)
{
	if (host_runs_systemd())
		return;
	for (int level = CGROUP_ACCOUNT; level <= CGROUP_ALL; level++) {
		AUTO_FREE char *path = cgroup_path((enum cgroup_level)level, account, NULL);

		rmdir(path);
	}
}
