#include "libexec/files/handles.h"

#include "lib/base/cleanup.h"

/* The host may have put a FIFO at the name just now, and we must not wait for that. */
int handle_flags(const struct fuse_file_info *file)
{
	return (file->flags & (O_ACCMODE | O_APPEND | O_EXCL | O_TRUNC | O_SYNC)) | O_NOFOLLOW |
	       O_NONBLOCK | O_NOCTTY;
}

int handle_take(struct fuse_file_info *file, int fd)
{
	struct stat status;

	if (fd < 0)
		return fd;

	AUTO_CLOSE int owned = fd;
	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
		return -ESTALE;
	file->fh = (uint64_t)take_fd(&owned);
	/* Then a log that the host has moved aside can still be written. */
	file->direct_io = (file->flags & O_ACCMODE) == O_WRONLY;
	return 0;
}

int handle_look(const char *path, const struct fuse_file_info *file, struct stat *status)
{
	struct stat named;

	if (fstat(handle_fd(file), status) < 0)
		return -errno;
	return path && fstatat(served()->top, beneath(path), &named, AT_SYMLINK_NOFOLLOW) == 0 &&
			       named.st_ino != status->st_ino
		       ? -ESTALE
		       : 0;
}

static int open_file(const char *path, struct fuse_file_info *file)
{
	return handle_take(file, outcome(openat(served()->top, beneath(path), handle_flags(file))));
}

static int read_file(const char *path, char *data, size_t size, off_t offset,
		     struct fuse_file_info *file)
{
	struct stat status;
	const int problem = handle_look(path, file, &status);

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
	(void)path;
	return outcome(close(handle_fd(file)));
}

static int sync_file(const char *path, int only_data, struct fuse_file_info *file)
{
	(void)path;
	return outcome(only_data ? fdatasync(handle_fd(file)) : fsync(handle_fd(file)));
}

static int sync_dir(const char *path, int only_data, struct fuse_file_info *file)
{
	AUTO_CLOSE int dir = openat(served()->top, beneath(path), O_RDONLY | O_DIRECTORY);

	(void)only_data, (void)file;
	return outcome(dir < 0 ? -1 : fsync(dir));
}

void handles_fill(struct fuse_operations *operations)
{
	operations->open = open_file;
	operations->read = read_file;
	operations->truncate = set_size;
	operations->flush = flush;
	operations->release = release;
	operations->fsync = sync_file;
	operations->fsyncdir = sync_dir;
}
