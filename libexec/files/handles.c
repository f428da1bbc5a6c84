#include "libexec/files/handles.h"

#include <pthread.h>
#include <sys/queue.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/text.h"

/* An open file. */
struct handle {
	LIST_ENTRY(handle) link;
	int fd;
	ino_t inode;
	char *path;
};

static LIST_HEAD(, handle) handles;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct handle *handle_of(const struct fuse_file_info *file)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): FUSE keeps it as a number */
	return (struct handle *)(uintptr_t)file->fh;
}

int handle_fd(const struct fuse_file_info *file)
{
	return handle_of(file)->fd;
}

/* Returns whether an earlier file of that name is still open. */
static bool add_handle(struct handle *handle)
{
	const struct handle *each;
	bool replaces = false;

	pthread_mutex_lock(&mutex);
	LIST_FOREACH(each, &handles, link)
		replaces = replaces ||
			   (each->inode != handle->inode && text_equal(each->path, handle->path));
	LIST_INSERT_HEAD(&handles, handle, link);
	pthread_mutex_unlock(&mutex);
	return replaces;
}

/* The host may have put a FIFO at the name just now, and we must not wait for that. */
int handle_flags(const struct fuse_file_info *file)
{
	return (file->flags & (O_ACCMODE | O_APPEND | O_EXCL | O_TRUNC | O_SYNC)) | O_NOFOLLOW |
	       O_NONBLOCK | O_NOCTTY;
}

int handle_take(const char *path, struct fuse_file_info *file, int fd)
{
	struct stat status;

	if (fd < 0)
		return fd;

	AUTO_CLOSE int owned = fd;
	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
		return -ESTALE;
	struct handle *handle = xcalloc(1, sizeof(*handle));
	*handle = (struct handle){ .fd = take_fd(&owned), status.st_ino, xstrdup(path) };
	file->fh = (uintptr_t)handle;
	/*
	 * Past the cache, so that an old file's reader never gets the new one's bytes, and a log
	 * that the host has moved aside can still be written.
	 */
	file->direct_io = add_handle(handle) || (file->flags & O_ACCMODE) == O_WRONLY;
	return 0;
}

char *handle_path(const struct fuse_file_info *file)
{
	pthread_mutex_lock(&mutex);

	char *path = xstrdup(handle_of(file)->path);
	pthread_mutex_unlock(&mutex);
	return path;
}

static bool move_handle(struct handle *handle, const char *from, const char *to)
{
	if (!path_within(handle->path, from))
		return false;

	AUTO_FREE char *old = handle->path;
	handle->path = xformat("%s%s", to, old + strlen(from));
	return true;
}

void handles_move(const char *from, const char *to, bool exchanged)
{
	struct handle *each;

	pthread_mutex_lock(&mutex);
	LIST_FOREACH(each, &handles, link)
		if (!move_handle(each, from, to) && exchanged)
			move_handle(each, to, from);
	pthread_mutex_unlock(&mutex);
}

int handle_look(const struct fuse_file_info *file, struct stat *status)
{
	AUTO_FREE char *path = handle_path(file);
	struct stat named;

	if (fstat(handle_fd(file), status) < 0)
		return -errno;
	return fstatat(served()->top, beneath(path), &named, AT_SYMLINK_NOFOLLOW) == 0 &&
			       named.st_ino != status->st_ino
		       ? -ESTALE
		       : 0;
}

static int open_file(const char *path, struct fuse_file_info *file)
{
	return handle_take(path, file,
			   outcome(openat(served()->top, beneath(path), handle_flags(file))));
}

static int read_file(const char *path, char *data, size_t size, off_t offset,
		     struct fuse_file_info *file)
{
	struct stat status;
	const int problem = handle_look(file, &status);

	(void)path;
	return problem ? problem : outcome(pread(handle_fd(file), data, size, offset));
}

static int set_size(const char *path, off_t size, struct fuse_file_info *file)
{
	AUTO_CLOSE int own =
		file ? -1
		     : openat(served()->top, beneath(path), O_WRONLY | O_NOFOLLOW | O_NONBLOCK);

	return file || own >= 0 ? outcome(ftruncate(file ? handle_fd(file) : own, size)) : -errno;
}

/* NFS sends what was written at each close, and reports its errors there. */
static int flush(const char *path, struct fuse_file_info *file)
{
	const int copy = fcntl(handle_fd(file), F_DUPFD, 0);

	(void)path;
	return outcome(copy < 0 ? -1 : close(copy));
}

static int release(const char *path, struct fuse_file_info *file)
{
	AUTO_FREE struct handle *handle = handle_of(file);

	(void)path;
	pthread_mutex_lock(&mutex);
	LIST_REMOVE(handle, link);
	pthread_mutex_unlock(&mutex);
	free(handle->path);
	return outcome(close(handle->fd));
}

static int sync_file(const char *path, int only_data, struct fuse_file_info *file)
{
	(void)path;
	return outcome(only_data ? fdatasync(handle_fd(file)) : fsync(handle_fd(file)));
}

void handles_fill(struct fuse_operations *operations)
{
	operations->open = open_file;
	operations->read = read_file;
	operations->truncate = set_size;
	operations->flush = flush;
	operations->release = release;
	operations->fsync = sync_file;
}
