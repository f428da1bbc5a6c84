#include "lib/sys/freezer.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/sys/cgroup.h"
#include "lib/sys/file.h"
#include "lib/sys/lock.h"

#define FREEZE_WAIT_MS 10000

/* Longer than the end of a grant can pause a jail. */
#define PAUSE_WAIT_MS 30000

/* Each jail has two bytes of one file. Whoever freezes locks the first, and a pause the second. */
static off_t freeze_byte(const char *jail, bool pause)
{
	return (off_t)(strtoull(jail, NULL, 16) * 2 + pause);
}

static int lock_freezer(const char *jail)
{
	AUTO_CLOSE int locks = open(FREEZES_FILE, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);

	if (locks < 0 || file_lock_byte_within(locks, freeze_byte(jail, false), PAUSE_WAIT_MS) < 0)
		return -1;
	return take_fd(&locks);
}

static int read_freezer(const char *account, const char *jail)
{
	AUTO_FREE char *path = cgroup_path(CGROUP_JAIL, account, jail);
	uint64_t frozen;

	xappend(&path, "/cgroup.freeze");
	/* A cgroup that is being removed answers ENODEV. */
	if (file_number(AT_FDCWD, path, NULL, &frozen) < 0)
		return errno == ENOENT || errno == ENODEV ? 0 : -1;
	return frozen != 0;
}

int cgroup_frozen(const char *account, const char *jail)
{
	const int frozen = read_freezer(account, jail);

	if (frozen <= 0)
		return frozen;

	AUTO_CLOSE int locks = open(FREEZES_FILE, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
	struct flock reader = { .l_type = F_RDLCK, .l_start = freeze_byte(jail, true), .l_len = 1 };
	/* Only a lock that is held shows that this is a pause. */
	if (locks < 0 || fcntl(locks, F_OFD_SETLK, &reader) < 0)
		return locks < 0 && errno == ENOENT ? 1 : locks >= 0 && errno == EAGAIN ? 0 : -1;
	return read_freezer(account, jail);
}

static int set_freezer(const char *account, const char *jail, bool frozen, int wait_ms,
		       struct error *err)
{
	AUTO_FREE char *path = cgroup_path(CGROUP_JAIL, account, jail);
	AUTO_CLOSE int dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	uint64_t now;

	if (dir < 0 || file_write(dir, "cgroup.freeze", frozen ? "1" : "0") < 0)
		return fail_errno(err, "%s jail %s", frozen ? "freeze" : "thaw", jail);
	for (int waited = 0; wait_ms; waited++) {
		if (file_number(dir, "cgroup.events", "frozen", &now) < 0)
			return errno == ENOENT || errno == ENODEV
				       ? 0
				       : fail_errno(err, "see whether jail %s is frozen", jail);
		if (now == frozen)
			break;
		if (waited == wait_ms)
			return fail(err, "a process of jail %s is stuck in the kernel", jail);
		usleep(1000);
	}
	return 0;
}

int cgroup_freeze(const char *account, const char *jail, bool frozen, bool wait, struct error *err)
{
	AUTO_CLOSE int lock = lock_freezer(jail);
	const int problem = errno;

	if (set_freezer(account, jail, frozen, wait ? FREEZE_WAIT_MS : 0, err) < 0)
		return -1;
	errno = problem;
	return lock < 0 ? fail_errno(err, "the monitor of jail %s may undo this", jail) : 0;
}

int cgroup_pause(const char *account, const char *jail, struct pause *pause, struct error *err)
{
	*pause = (struct pause){ lock_freezer(jail), false };
	if (pause->lock < 0)
		return fail_errno(err, "lock %s", FREEZES_FILE);

	const int frozen = read_freezer(account, jail);
	if (frozen < 0)
		return fail_errno(err, "see whether jail %s is frozen", jail);
	pause->thaws = !frozen;
	if (pause->thaws &&
	    file_lock_byte_within(pause->lock, freeze_byte(jail, true), FREEZE_WAIT_MS) < 0)
		return fail_errno(err, "lock %s", FREEZES_FILE);
	return set_freezer(account, jail, true, FREEZE_WAIT_MS, err);
}

void cgroup_resume(const char *account, const char *jail, struct pause *pause)
{
	struct error ignored;

	if (pause->lock >= 0 && pause->thaws)
		set_freezer(account, jail, false, 0, &ignored);
	close_fd(&pause->lock);
}
