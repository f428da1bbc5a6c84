#include "libexec/files/making.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/sys/disk_room.h"
#include "libexec/files/handles.h"

/* Others fill the filesystem too, so its room is measured again after this much. */
#define TRUSTED_BYTES ((int64_t)(8 * MIB))

/* Whether that much more leaves the host its reserve. */
static bool has_room(int fd, int64_t bytes)
{
	static _Atomic int64_t trusted;

	if (!served()->plan.keeps_reserve || atomic_fetch_sub(&trusted, bytes) >= bytes)
		return true;

	const int64_t left = disk_room(fd, DISK_WHOLE_RESERVE) - bytes;
	trusted = MAX(MIN(left, TRUSTED_BYTES), 0);
	return left >= 0;
}

/* The caller's umask becomes ours, since a default ACL must be able to overrule it. */
static int make(const char *path, mode_t mode, int flags)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	const int top = served()->top;

	if (!S_ISDIR(mode) && mode_has_set_id(mode))
		return -EPERM;
	if (!has_room(top, DISK_BYTES_PER_INODE))
		return -ENOSPC;
	pthread_mutex_lock(&lock);
	umask(fuse_get_context()->umask);

	const int result = outcome(S_ISDIR(mode) ? mkdirat(top, beneath(path), mode & ALLPERMS)
				   : flags ? openat(top, beneath(path), flags, mode & ALLPERMS)
					   : mknodat(top, beneath(path), mode, 0));
	pthread_mutex_unlock(&lock);
	return result;
}

static int make_dir(const char *path, mode_t mode)
{
	return make(path, mode | S_IFDIR, 0);
}

static int make_node(const char *path, mode_t mode, dev_t device)
{
	(void)device;
	return S_ISCHR(mode) || S_ISBLK(mode) ? -EPERM : make(path, mode, 0);
}

static int make_file(const char *path, mode_t mode, struct fuse_file_info *file)
{
	return handle_take(path, file, make(path, mode, handle_flags(file) | O_CREAT));
}

static int make_symlink(const char *target, const char *path)
{
	return has_room(served()->top, DISK_BYTES_PER_INODE)
		       ? outcome(symlinkat(target, served()->top, beneath(path)))
		       : -ENOSPC;
}

static int make_link(const char *from, const char *to)
{
	return outcome(linkat(served()->top, beneath(from), served()->top, beneath(to), 0));
}

static int write_file(const char *path, const char *data, size_t size, off_t offset,
		      struct fuse_file_info *file)
{
	struct stat status;
	/* Such a write would pass through the cache, which is the new file's by now. */
	const int problem = (file->flags & O_ACCMODE) == O_RDWR && !file->writepage
				    ? handle_look(file, &status)
				    : 0;

	(void)path;
	if (problem)
		return problem;
	return has_room(handle_fd(file), (int64_t)size)
		       ? outcome(pwrite(handle_fd(file), data, size, offset))
		       : -ENOSPC;
}

static int allocate(const char *path, int mode, off_t offset, off_t size,
		    struct fuse_file_info *file)
{
	(void)path;
	return mode & FALLOC_FL_PUNCH_HOLE || has_room(handle_fd(file), size)
		       ? outcome(fallocate(handle_fd(file), mode, offset, size))
		       : -ENOSPC;
}

void making_fill(struct fuse_operations *operations)
{
	operations->mkdir = make_dir;
	operations->mknod = make_node;
	operations->create = make_file;
	operations->symlink = make_symlink;
	operations->link = make_link;
	operations->write = write_file;
	operations->fallocate = allocate;
}
