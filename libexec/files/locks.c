#include "libexec/files/locks.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/file.h>

#include "lib/base/cleanup.h"
#include "libexec/files/handles.h"

#define HOLDERS_MAX 1024
#define RETRY_MS 20

/* A record lock is a process's. So each process gets an open file of its own to hold it. */
static struct holder {
	uint64_t owner;
	dev_t device;
	ino_t inode;
	int fd;
} holders[HOLDERS_MAX];
static size_t count;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

struct attempt {
	const struct fuse_file_info *file;
	int command;
	struct flock *range; /* NULL for flock() */
};

static struct holder *find_holder(const struct attempt *attempt, const struct stat *status)
{
	for (struct holder *each = holders; each < holders + count; each++)
		if (each->owner == attempt->file->lock_owner && each->device == status->st_dev &&
		    each->inode == status->st_ino)
			return each;
	return NULL;
}

static struct holder *add_holder(const struct attempt *attempt, const struct stat *status)
{
	AUTO_FREE char *path = handle_path(attempt->file);
	const char *name = beneath(path);
	const int flags = O_NOFOLLOW | O_NONBLOCK;
	int fd = count == HOLDERS_MAX ? -1 : openat(served()->top, name, O_RDWR | flags);

	if (fd < 0 && count < HOLDERS_MAX)
		fd = openat(served()->top, name,
			    (fcntl(handle_fd(attempt->file), F_GETFL) & O_ACCMODE) | flags);
	if (fd < 0)
		return NULL;
	holders[count] =
		(struct holder){ attempt->file->lock_owner, status->st_dev, status->st_ino, fd };
	return &holders[count++];
}

static int lock_range(const struct attempt *attempt)
{
	struct flock *range = attempt->range;
	const bool frees = range->l_type == F_UNLCK;
	struct stat status;

	if (fstat(handle_fd(attempt->file), &status) < 0)
		return -errno;

	struct holder *holder = find_holder(attempt, &status);
	range->l_pid = 0;
	if (attempt->command == F_GETLK)
		return outcome(
			fcntl(holder ? holder->fd : handle_fd(attempt->file), F_OFD_GETLK, range));
	if (!holder && (frees || !(holder = add_holder(attempt, &status))))
		return frees ? 0 : -ENOLCK;
	if (!frees || range->l_start || range->l_len)
		return outcome(fcntl(holder->fd, F_OFD_SETLK, range));
	/* libfuse frees the whole file in this way at each close. */
	close(holder->fd);
	*holder = holders[--count];
	return 0;
}

static int try_once(const struct attempt *attempt)
{
	if (!attempt->range)
		return outcome(flock(handle_fd(attempt->file), attempt->command | LOCK_NB));
	pthread_mutex_lock(&mutex);

	const int result = lock_range(attempt);
	pthread_mutex_unlock(&mutex);
	return result;
}

/* Never blocks in the kernel, so that a signal to the caller can end the wait. */
static int try_lock(const struct attempt *attempt, bool waits)
{
	static atomic_int waiters;
	int result = try_once(attempt);

	if (!waits || result != -EAGAIN)
		return result;
	if (waiters++ >= LOCK_WAITERS_MAX)
		result = -ENOLCK;
	while (result == -EAGAIN) {
		poll(NULL, 0, RETRY_MS);
		result = fuse_interrupted() ? -EINTR : try_once(attempt);
	}
	waiters--;
	return result;
}

static int lock_record(const char *path, struct fuse_file_info *file, int command,
		       struct flock *range)
{
	(void)path;
	return try_lock(&(struct attempt){ file, command, range }, command == F_SETLKW);
}

static int lock_file(const char *path, struct fuse_file_info *file, int command)
{
	(void)path;
	return try_lock(&(struct attempt){ file, command, NULL }, !(command & LOCK_NB));
}

void locks_fill(struct fuse_operations *operations)
{
	operations->lock = lock_record;
	operations->flock = lock_file;
}
