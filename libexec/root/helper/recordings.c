#include "libexec/root/helper/recordings.h"

#include <inttypes.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <time.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/store/audit.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/lock.h"
#include "lib/sys/presence.h"

#define KEEP_SECONDS ((time_t)30 * 24 * 3600)
#define ACCOUNT_BYTES GIB
#define ACCOUNT_FILES 10000

/* Its jailsh holds a lock on it. Most are of jails that have ended, and need no closer look. */
static bool is_open(const char *account, int dir, const char *name)
{
	AUTO_FREE char *entry = xformat("%s/%.*s.%s", JAILS_DIR, JAIL_ID_LENGTH, name, account);
	AUTO_CLOSE int file = file_exists(entry) ? openat(dir, name, O_RDONLY | O_CLOEXEC) : -1;

	return file >= 0 && flock(file, LOCK_SH | LOCK_NB) < 0;
}

/* Only age removes one, or an agent could push out what it did by opening more terminals. */
static int make_room(const char *account, int dir, const char *path, struct error *err)
{
	AUTO_STRINGS struct strings names = { 0 };
	uint64_t bytes = 0, files = 0, promised = RECORDING_MAX;
	struct statvfs space;
	struct stat status;

	if (dir_list(dir, ".", &names) < 0)
		return fail_errno(err, "read %s", path);
	for (size_t i = 0; i < names.count; i++) {
		if (fstatat(dir, names.item[i], &status, AT_SYMLINK_NOFOLLOW) < 0 ||
		    (time(NULL) - status.st_mtime > KEEP_SECONDS &&
		     unlinkat(dir, names.item[i], 0) == 0))
			continue;
		bytes += (uint64_t)status.st_size;
		files++;
		if (is_open(account, dir, names.item[i]))
			promised += RECORDING_MAX - MIN((uint64_t)status.st_size, RECORDING_MAX);
	}
	if (bytes + promised > ACCOUNT_BYTES || files >= ACCOUNT_FILES ||
	    fstatvfs(dir, &space) < 0 || space.f_bavail * space.f_frsize < promised + AUDIT_RESERVE)
		return fail(err, "no terminal can be recorded until an admin makes room in %s",
			    path);
	return 0;
}

int task_recording(const struct job *job, struct message *done, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/%s", RECORDINGS_DIR, job->entry.account);
	AUTO_FREE char *file =
		xformat("%s/%s-%" PRIu64 ".cast", path, job->entry.id, job->order.number);

	if (dir_ensure(RECORDINGS_DIR, 0700, err) < 0 || dir_ensure(path, 0700, err) < 0)
		return -1;

	AUTO_CLOSE int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (file_lock_fd(dir, path, err) < 0 || make_room(job->entry.account, dir, path, err) < 0)
		return -1;
	text_copy(done->result.text, sizeof(done->result.text), file);

	AUTO_CLOSE int fd = open(file, O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0 || flock(fd, LOCK_EX) < 0)
		return fail_errno(err, "make %s", file);
	return give_file(done, take_fd(&fd), file, err);
}
