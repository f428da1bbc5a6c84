#include "libexec/cover/opens.h"

#include <pthread.h>
#include <sys/fanotify.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <time.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/policy/cover.h"
#include "lib/sys/file.h"
#include "libexec/cover/look.h"
#include "libexec/cover/orders.h"

#define DELETED " (deleted)"
#define JUST_MADE_SECONDS 10

static struct {
	pthread_mutex_t lock;
	struct strings rules;
	int group, descriptors;
} opens = { .lock = PTHREAD_MUTEX_INITIALIZER };

void opens_follow(const struct strings *rules)
{
	pthread_mutex_lock(&opens.lock);
	strings_free(&opens.rules);
	for (size_t i = 0; i < rules->count; i++)
		strings_add(&opens.rules, rules->item[i]);
	pthread_mutex_unlock(&opens.lock);
}

/* Under the lock, so that no file is marked as harmless by a name that it has just lost. */
void opens_forget(int group)
{
	pthread_mutex_lock(&opens.lock);
	if (group >= 0 && fanotify_mark(group, FAN_MARK_FLUSH, 0, AT_FDCWD, NULL) < 0)
		give_up("forget", "the files that were judged");
	pthread_mutex_unlock(&opens.lock);
}

/* A read-only name on a writable mount has lost its cover, which takes a moment to put back. */
static bool is_refused(int file, const char *path, const struct statx *status)
{
	const enum cover cover = cover_judge(&opens.rules, path);
	struct statvfs mount;

	if (cover == COVER_READ_ONLY)
		return fstatvfs(file, &mount) < 0 || !(mount.f_flag & ST_RDONLY);
	return cover == COVER_HIDDEN || (S_ISREG(status->stx_mode) && status->stx_uid != getuid() &&
					 cover_is_copy(&opens.rules, path));
}

/* The kernel asks only after O_CREAT has made the file. */
void opens_unmake(const char *path, ino_t inode)
{
	struct stat now;

	if (lstat(path, &now) == 0 && now.st_ino == inode && S_ISREG(now.st_mode) && !now.st_size &&
	    now.st_uid == getuid() && time(NULL) - now.st_ctime < JUST_MADE_SECONDS)
		unlink(path);
}

static bool admits(int file)
{
	AUTO_FREE char *number = xformat("%d", file);
	char path[PATH_MAX] = "";
	struct statx status;

	if (statx(file, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &status) < 0 ||
	    readlinkat(opens.descriptors, number, path, sizeof(path) - 1) < 0 || path[0] != '/')
		return false;

	/* " (deleted)" means that the host has just replaced the file, or is part of its name. */
	const size_t length = strlen(path), rest = length - MIN(length, strlen(DELETED));
	AUTO_FREE char *former = text_equal(path + rest, DELETED) ? xstrndup(path, rest) : NULL;
	if (is_refused(file, path, &status) || (former && is_refused(file, former, &status))) {
		/* There the maker holds the directory's lock while it waits for us. */
		if (!is_served(file))
			opens_unmake(path, status.stx_ino);
		return false;
	}
	/* Later opens are free, until the file is written. A failure here only costs time. */
	if (S_ISREG(status.stx_mode))
		fanotify_mark(opens.group,
			      FAN_MARK_ADD | FAN_MARK_IGNORED_MASK | FAN_MARK_EVICTABLE,
			      FAN_OPEN_PERM, file, NULL);
	return true;
}

static void *answer_all(void *unused)
{
	const pid_t self = getpid();
	struct fanotify_event_metadata event;

	for (;;) {
		/* If the kernel cannot open the file for us, it refuses the agent too. */
		if (read(opens.group, &event, sizeof(event)) != sizeof(event) || event.fd < 0)
			continue;
		pthread_mutex_lock(&opens.lock);

		const struct fanotify_response response = {
			event.fd, event.pid == self || admits(event.fd) ? FAN_ALLOW : FAN_DENY
		};
		pthread_mutex_unlock(&opens.lock);
		/* The caller may have been killed meanwhile. */
		if (file_write_fd(opens.group, &response, sizeof(response)) < 0 && errno != ENOENT)
			give_up("answer", "the kernel");
		close(event.fd);
	}
	return unused;
}

int opens_start(int group, int descriptors)
{
	pthread_t thread;

	opens.group = group;
	opens.descriptors = descriptors;
	return (errno = pthread_create(&thread, NULL, answer_all, NULL)) ? -1 : 0;
}
