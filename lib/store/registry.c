#include "lib/store/registry.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/param.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/sys/cgroup.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/freezer.h"
#include "lib/sys/json_file.h"
#include "lib/sys/lock.h"
#include "lib/sys/lock_brief.h"
#include "lib/sys/presence.h"

/* Each connection has an sshd process outside the agent's limits. */
#define CONNECTIONS_MAX 256

char *registry_path(const struct jail_entry *jail)
{
	return xformat("%s/%s.%s", JAILS_DIR, jail->id, jail->account);
}

static int open_record(const struct jail_entry *jail)
{
	AUTO_FREE char *path = registry_path(jail);

	return open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
}

int registry_examine(struct jail_entry *jail, struct error *err)
{
	AUTO_CLOSE int fd = open_record(jail);
	struct flock lock = { .l_type = F_WRLCK };

	if (fd < 0 && errno == ENOENT)
		return 0;
	if (fd < 0 || fcntl(fd, F_GETLK, &lock) < 0)
		return fail_errno(err, "examine %s/%s.%s", JAILS_DIR, jail->id, jail->account);
	jail->monitor = lock.l_pid;
	jail->ending = lock.l_type == F_RDLCK;
	return lock.l_type != F_UNLCK;
}

static bool read_name(const char *name, struct jail_entry *jail)
{
	*jail = (struct jail_entry){ 0 };
	if (strcspn(name, ".") != JAIL_ID_LENGTH || !name[JAIL_ID_LENGTH])
		return false;
	memcpy(jail->id, name, JAIL_ID_LENGTH);
	return text_copy(jail->account, sizeof(jail->account), name + JAIL_ID_LENGTH + 1);
}

int registry_lock(struct error *err)
{
	return file_lock(LOCK_FILE, err);
}

int registry_list(const char *account, struct registry *registry, struct error *err)
{
	AUTO_STRINGS struct strings names = { 0 };
	struct jail_entry jail;

	if (dir_list(AT_FDCWD, JAILS_DIR, &names) < 0 && errno != ENOENT)
		return fail_errno(err, "read %s", JAILS_DIR);
	for (size_t i = 0; i < names.count; i++) {
		if (!read_name(names.item[i], &jail) ||
		    (account && !text_equal(jail.account, account)))
			continue;
		registry->jails = xgrow(registry->jails, registry->count, sizeof(jail));
		registry->jails[registry->count++] = jail;
	}
	return 0;
}

void registry_unlock(struct registry *registry)
{
	close_fd(&registry->lock);
}

void registry_close(struct registry *registry)
{
	registry_unlock(registry);
	free(registry->jails);
	*registry = (struct registry)REGISTRY_INIT;
}

int registry_update(const struct jail_entry *jail, const json_t *record, struct error *err)
{
	AUTO_FREE char *line = json_line(record);
	AUTO_FREE char *path = registry_path(jail);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);

	if (fd < 0 || file_write_fd(fd, line, strlen(line)) < 0 ||
	    ftruncate(fd, (off_t)strlen(line)) < 0)
		return fail_errno(err, "update the jail's record in %s", JAILS_DIR);
	return 0;
}

/* Adds those of the account's other live jails. */
static int count_connections(const struct jail_entry *own, uint64_t *count, struct error *err)
{
	AUTO_REGISTRY struct registry all = REGISTRY_INIT;

	if (registry_list(own->account, &all, err) < 0)
		return -1;
	for (struct jail_entry *other = all.jails; other < all.jails + all.count; other++) {
		const int alive = text_equal(other->id, own->id) ? 0 : registry_examine(other, err);

		if (alive == 0 || (alive > 0 && other->ending))
			continue;

		AUTO_JSON json_t *record = alive > 0 ? registry_read(other, err) : NULL;
		if (!record)
			return fail_within(err, "count the connections of %s", own->account);
		*count += json_get_quantity(record, "connections");
	}
	return 0;
}

int registry_check_connections(const struct jail_entry *jail, uint64_t own, uint64_t max_jails,
			       struct error *err)
{
	if (count_connections(jail, &own, err) < 0)
		return -1;
	if (own >= MAX(CONNECTIONS_MAX, max_jails))
		return fail(err,
			    "%s has %" PRIu64
			    " connections already; close some, or set max_jails above that",
			    jail->account, own);
	return 0;
}

/* It does all that it can, also after a failure. */
int registry_stop(const char *account, bool kill, struct error *err)
{
	AUTO_REGISTRY struct registry registry = { .lock = file_lock_briefly(LOCK_FILE) };
	AUTO_FREE char *mark = xformat("%s/%s", STOPPED_DIR, account);
	int result = registry_list(account, &registry, err);

	if (!kill && (dir_ensure(STOPPED_DIR, 0700, err) < 0 ||
		      (mknod(mark, S_IFREG | 0600, 0) < 0 && errno != EEXIST)))
		result = fail_errno(err, "make %s", mark);
	for (size_t i = 0; i < registry.count; i++) {
		const char *id = registry.jails[i].id;
		AUTO_FREE char *path = cgroup_path(CGROUP_JAIL, account, id);
		AUTO_FREE char *file = xformat("%s/cgroup.kill", path);

		/* A jail being built has no cgroup yet. Its builder looks for the mark. */
		if (!file_exists(path) && errno == ENOENT)
			continue;
		if (kill ? file_write(AT_FDCWD, file, "1") < 0 &&
				    fail_errno(err, "kill jail %s", id)
			 : cgroup_freeze(account, id, true, false, err) < 0)
			result = -1;
	}
	return result;
}

json_t *registry_read(const struct jail_entry *jail, struct error *err)
{
	AUTO_CLOSE int fd = open_record(jail);

	return json_read_versioned(fd, jail->id, JAIL_RECORD_VERSION, err);
}
