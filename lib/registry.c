#include "lib/registry.h"

#include <signal.h>
#include <sys/pidfd.h>

#include "lib/audit.h"
#include "lib/cgroup.h"
#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/message.h"
#include "lib/process.h"
#include "lib/text.h"

#define LOCK_FILE RUN_DIR "/lock"
#define KILL_WAIT_MS 3000
#define REMOVE_WAIT_MS 10000
/* Short, since every login waits behind a sweep. What is stuck is tried again by the next. */
#define SWEEP_WAIT_MS 500

static char *entry_path(const struct jail_entry *jail)
{
	return xformat("%s/%s.%s", JAILS_DIR, jail->id, jail->account);
}

static char *registry_door(const struct jail_entry *jail)
{
	return xformat("%s/%s", JAILS_DIR, jail->id);
}

int registry_listen(const struct jail_entry *jail)
{
	AUTO_FREE char *path = registry_door(jail);

	return socket_listen(path);
}

int registry_knock(const struct jail_entry *jail)
{
	AUTO_FREE char *path = registry_door(jail);

	return socket_connect(path);
}

static int open_entry(const struct jail_entry *jail, int flags)
{
	AUTO_FREE char *path = entry_path(jail);

	return open(path, flags | O_CLOEXEC | O_NOFOLLOW, 0600);
}

/* Returns 1 and the warden's lock, or 0 if the jail has no warden. */
static int find_warden(const struct jail_entry *jail, struct flock *lock)
{
	AUTO_CLOSE int fd = open_entry(jail, O_RDONLY);

	*lock = (struct flock){ .l_type = F_WRLCK };
	if (fd < 0 || fcntl(fd, F_GETLK, lock) < 0)
		return errno == ENOENT ? 0 : -1;
	return lock->l_type != F_UNLCK;
}

/* The same, into the entry. */
static int examine(struct jail_entry *jail, struct error *err)
{
	struct flock lock;
	const int alive = find_warden(jail, &lock);

	if (alive < 0)
		return fail_errno(err, "examine %s/%s.%s", JAILS_DIR, jail->id, jail->account);
	jail->warden = lock.l_pid;
	jail->ending = lock.l_type == F_RDLCK;
	return alive;
}

static void forget(const struct jail_entry *jail)
{
	AUTO_FREE char *path = entry_path(jail);
	AUTO_FREE char *door = registry_door(jail);

	cgroup_prune(jail->account);
	unlink(door);
	unlink(path);
}

static bool read_name(const char *name, struct jail_entry *jail)
{
	*jail = (struct jail_entry){ 0 };
	if (strcspn(name, ".") != JAIL_ID_LENGTH || !name[JAIL_ID_LENGTH])
		return false;
	memcpy(jail->id, name, JAIL_ID_LENGTH);
	return text_copy(jail->account, sizeof(jail->account), name + JAIL_ID_LENGTH + 1);
}

static void add_to_list(struct registry *registry, const struct jail_entry *jail)
{
	registry->jails = xgrow(registry->jails, registry->count, sizeof(*jail));
	registry->jails[registry->count++] = *jail;
}

static int take_in(struct registry *registry, const char *name, struct error *err)
{
	struct jail_entry jail;
	struct error ignored;

	if (!read_name(name, &jail))
		return 0;

	const int alive = examine(&jail, err);
	if (alive < 0)
		return -1;
	if (alive) {
		add_to_list(registry, &jail);
	} else if (cgroup_destroy(jail.account, jail.id, SWEEP_WAIT_MS, &ignored) == 0 &&
		   registry->lock >= 0) {
		audit("jail_end", jail.account, jail.id, json_pack("{ss}", "reason", "warden_died"),
		      NULL);
		forget(&jail);
	}
	return 0;
}

int registry_lock(struct error *err)
{
	return file_lock(LOCK_FILE, err);
}

static int take_all_in(struct registry *registry, struct error *err)
{
	AUTO_STRINGS struct strings names = { 0 };

	if (dir_list(AT_FDCWD, JAILS_DIR, &names) < 0 && errno != ENOENT)
		return fail_errno(err, "read %s", JAILS_DIR);
	for (size_t i = 0; i < names.count; i++)
		if (take_in(registry, names.item[i], err) < 0)
			return -1;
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

int registry_list(const char *account, struct registry *registry, struct error *err)
{
	AUTO_STRINGS struct strings names = { 0 };
	struct jail_entry jail;

	if (dir_list(AT_FDCWD, JAILS_DIR, &names) < 0 && errno != ENOENT)
		return fail_errno(err, "read %s", JAILS_DIR);
	for (size_t i = 0; i < names.count; i++)
		if (read_name(names.item[i], &jail) && text_equal(jail.account, account))
			add_to_list(registry, &jail);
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

int registry_add(const struct jail_entry *jail, const json_t *record, struct error *err)
{
	const struct flock lock = { .l_type = F_WRLCK };
	AUTO_FREE char *line = json_line(record);
	AUTO_CLOSE int fd = open_entry(jail, O_RDWR | O_CREAT | O_EXCL);

	if (fd < 0 || fcntl(fd, F_SETLK, &lock) < 0 || file_write_fd(fd, line, strlen(line)) < 0) {
		fail_errno(err, "register the jail in %s", JAILS_DIR);
		if (fd >= 0)
			forget(jail);
		return -1;
	}
	return take_fd(&fd);
}

int registry_update(int registration, const json_t *record, struct error *err)
{
	AUTO_FREE char *line = json_line(record);

	if (lseek(registration, 0, SEEK_SET) < 0 ||
	    file_write_fd(registration, line, strlen(line)) < 0 ||
	    ftruncate(registration, (off_t)strlen(line)) < 0)
		return fail_errno(err, "update the jail's record in %s", JAILS_DIR);
	return 0;
}

void registry_mark_ending(int registration)
{
	fcntl(registration, F_SETLK, &(struct flock){ .l_type = F_RDLCK });
}

int registry_count_connections(const struct jail_entry *own, uint64_t *count, struct error *err)
{
	AUTO_STRINGS struct strings names = { 0 };
	struct jail_entry other;

	if (dir_list(AT_FDCWD, JAILS_DIR, &names) < 0)
		return fail_errno(err, "read %s", JAILS_DIR);
	for (size_t i = 0; i < names.count; i++) {
		if (!read_name(names.item[i], &other) || !text_equal(other.account, own->account) ||
		    text_equal(other.id, own->id))
			continue;

		const int alive = examine(&other, err);
		if (alive == 0 || (alive > 0 && other.ending))
			continue;

		AUTO_JSON json_t *record = alive > 0 ? registry_read(&other, err) : NULL;
		if (!record)
			return fail_within(err, "count the connections of %s", own->account);
		*count += json_get_quantity(record, "connections");
	}
	return 0;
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

int registry_check_stopped(const char *account, struct error *err)
{
	AUTO_FREE char *mark = xformat("%s/%s", STOPPED_DIR, account);
	const int stopped = file_look(mark, err);

	if (stopped > 0)
		return fail(err, "an alert has frozen %s; run: agentjail thaw %s", account,
			    account);
	return stopped;
}

int registry_unstop(const char *account, struct error *err)
{
	AUTO_STRINGS struct strings names = { 0 };
	int count = 0;

	if (dir_list(AT_FDCWD, STOPPED_DIR, &names) < 0 && errno != ENOENT)
		return fail_errno(err, "read %s", STOPPED_DIR);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *mark = xformat("%s/%s", STOPPED_DIR, names.item[i]);

		if (account && !text_equal(account, names.item[i]))
			continue;
		if (unlink(mark) < 0 && errno != ENOENT)
			return fail_errno(err, "remove %s", mark);
		count++;
	}
	return count;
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

		/* One that is being built has no cgroup yet, and looks for the mark afterwards. */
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
	AUTO_CLOSE int fd = open_entry(jail, O_RDONLY);

	return json_read_versioned(fd, jail->id, JAIL_RECORD_VERSION, err);
}

/* Returns 1 once the signal is sent, or 0 if the warden is gone. */
static int signal_warden(const struct jail_entry *jail, int number, struct error *err)
{
	AUTO_CLOSE int warden = pidfd_open(jail->warden, 0);
	const int problem = errno;
	struct flock holder;

	/* If that pid still holds the lock, the descriptor is not of a process that reused it. */
	if (find_warden(jail, &holder) == 0)
		return 0;
	errno = problem;
	if (warden < 0 || holder.l_pid != jail->warden ||
	    (pidfd_send_signal(warden, number, NULL, 0) < 0 && errno != ESRCH))
		return fail_errno(err, "signal the warden of jail %s", jail->id);
	return 1;
}

int registry_kill(const struct jail_entry *jails, size_t count, struct error *err)
{
	static const int signals[] = { SIGTERM, SIGKILL };
	size_t gone = 0;
	struct flock holder;

	for (size_t round = 0; round < COUNT(signals); round++) {
		for (size_t i = gone; i < count; i++)
			if (signal_warden(&jails[i], signals[round], err) < 0)
				return -1;
		for (const uint64_t start = clock_ms();
		     gone < count && clock_ms() - start < KILL_WAIT_MS;) {
			if (find_warden(&jails[gone], &holder) == 0)
				gone++;
			else
				usleep(2000);
		}
	}
	return gone < count ? fail(err, "the warden of jail %s does not end", jails[gone].id) : 0;
}
