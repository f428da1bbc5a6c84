#include "lib/store/registry_sweep.h"

#include <string.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/store/audit.h"
#include "lib/sys/cgroup_remove.h"
#include "lib/sys/file.h"
#include "lib/sys/lock_brief.h"
#include "lib/sys/sockets.h"

#define REMOVE_WAIT_MS 10000

/* Short, since every login waits behind a sweep. What is stuck is tried again by the next. */
#define SWEEP_WAIT_MS 500

static char *control_path(const struct jail_entry *jail)
{
	return xformat("%s/%s", JAILS_DIR, jail->id);
}

int registry_listen(const struct jail_entry *jail)
{
	AUTO_FREE char *path = control_path(jail);

	return socket_listen(path);
}

int registry_connect(const struct jail_entry *jail)
{
	AUTO_FREE char *path = control_path(jail);

	return socket_connect(path);
}

static void forget(const struct jail_entry *jail)
{
	AUTO_FREE char *path = registry_path(jail);
	AUTO_FREE char *control = control_path(jail);

	cgroup_prune(jail->account);
	/* The sweep finds a socket only by its record. */
	if (unlink(control) == 0 || errno == ENOENT)
		unlink(path);
}

/* Keeps the live jails in the list, and clears up after the others. */
static int take_all_in(struct registry *registry, struct error *err)
{
	size_t kept = 0;
	struct error ignored;

	if (registry_list(NULL, registry, err) < 0)
		return -1;
	for (size_t i = 0; i < registry->count; i++) {
		struct jail_entry jail = registry->jails[i];
		const int alive = registry_examine(&jail, err);

		if (alive < 0)
			return -1;
		if (alive) {
			registry->jails[kept++] = jail;
		} else if (cgroup_destroy(jail.account, jail.id, SWEEP_WAIT_MS, &ignored) == 0 &&
			   registry->lock >= 0) {
			audit("jail_end", jail.account, jail.id,
			      json_pack("{ss}", "reason", "warden_died"), NULL);
			forget(&jail);
		}
	}
	registry->count = kept;
	return 0;
}

int registry_open(struct registry *registry, struct error *err)
{
	if (dir_ensure(RUN_DIR, 0700, err) < 0 || dir_ensure(JAILS_DIR, 0700, err) < 0 ||
	    (registry->lock = registry_lock(err)) < 0)
		return -1;
	return take_all_in(registry, err);
}

int registry_open_urgently(struct registry *registry, struct error *err)
{
	registry->lock = file_lock_briefly(LOCK_FILE);
	return take_all_in(registry, err);
}

int registry_add(const struct jail_entry *jail, const json_t *record, struct error *err)
{
	const struct flock lock = { .l_type = F_WRLCK };
	AUTO_FREE char *line = json_line(record);
	AUTO_FREE char *path = registry_path(jail);
	AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC | O_NOFOLLOW, 0600);

	if (fd < 0 || fcntl(fd, F_SETLK, &lock) < 0 || file_write_fd(fd, line, strlen(line)) < 0) {
		fail_errno(err, "register the jail in %s", JAILS_DIR);
		if (fd >= 0)
			forget(jail);
		return -1;
	}
	return take_fd(&fd);
}

int registry_remove(const struct jail_entry *jail, struct error *err)
{
	if (cgroup_destroy(jail->account, jail->id, REMOVE_WAIT_MS, err) < 0)
		return -1;

	AUTO_CLOSE int lock = registry_lock(err);
	if (lock < 0)
		return -1;
	forget(jail);
	return 0;
}
