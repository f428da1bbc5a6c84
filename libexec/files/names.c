#include "libexec/files/names.h"

#include <dirent.h>
#include <stdio.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "libexec/files/handles.h"
#include "libexec/files/making.h"

/* The coverer must find all that the agent can, so a directory that cannot be listed is closed. */
static int check_listable(const char *path)
{
	AUTO_FREE char *dir = xstrdup(path);

	return served()->plan.writable && path_up(dir)
		       ? outcome(faccessat(served()->top, beneath(dir), R_OK, 0))
		       : 0;
}

static int look(const char *path, struct stat *status, struct fuse_file_info *file)
{
	const struct serve_plan *plan = &served()->plan;
	const int problem = file ? handle_look(file, status) : check_listable(path);

	if (problem)
		return problem;
	if (!file && fstatat(served()->top, beneath(path), status, AT_SYMLINK_NOFOLLOW) < 0)
		return -errno;
	status->st_uid = idmap_shared_id(&plan->uids, status->st_uid, plan->writable);
	status->st_gid = idmap_shared_id(&plan->gids, status->st_gid, plan->writable);
	return 0;
}

static int try_access(const char *path, int mask)
{
	return outcome(faccessat(served()->top, beneath(path), mask, 0));
}

static int read_link(const char *path, char *target, size_t size)
{
	const ssize_t length = readlinkat(served()->top, beneath(path), target, size - 1);

	if (length < 0)
		return -errno;
	target[length] = '\0';
	return 0;
}

static int list(const char *path, void *list, fuse_fill_dir_t add, off_t offset,
		struct fuse_file_info *file, enum fuse_readdir_flags flags)
{
	AUTO_CLOSE int fd = openat((int)file->fh, ".", O_RDONLY | O_DIRECTORY);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);

	(void)path, (void)offset, (void)flags;
	if (!dir)
		return -errno;
	take_fd(&fd);
	for (const struct dirent *entry; (errno = 0, entry = readdir(dir));) {
		const struct stat kind = { .st_ino = entry->d_ino,
					   .st_mode = (mode_t)DTTOIF(entry->d_type) };

		if (add(list, entry->d_name, &kind, 0, 0))
			errno = ENOMEM;
		if (errno)
			break;
	}

	const int problem = errno;
	closedir(dir);
	return -problem;
}

static int open_dir(const char *path, struct fuse_file_info *file)
{
	const int dir = openat(served()->top, beneath(path), O_RDONLY | O_DIRECTORY);

	file->fh = (uint64_t)dir;
	return dir < 0 ? -errno : 0;
}

static int sync_dir(const char *path, int only_data, struct fuse_file_info *file)
{
	(void)path, (void)only_data;
	return outcome(fsync((int)file->fh));
}

static int close_dir(const char *path, struct fuse_file_info *file)
{
	(void)path;
	return outcome(close((int)file->fh));
}

static int remove_file(const char *path)
{
	return outcome(unlinkat(served()->top, beneath(path), 0));
}

static int remove_dir(const char *path)
{
	return outcome(unlinkat(served()->top, beneath(path), AT_REMOVEDIR));
}

static int move(const char *from, const char *to, unsigned flags)
{
	const int top = served()->top;

	if (renameat2(top, beneath(from), top, beneath(to), flags) < 0)
		return -errno;
	handles_move(from, to, flags & RENAME_EXCHANGE);
	return 0;
}

/*
 * When a lookup fails, the kernel drops the mounts on that name. So the agent may not close one of
 * its directories to itself, or it could shed the covers within.
 */
static int set_mode(const char *path, mode_t mode, struct fuse_file_info *file)
{
	const mode_t open_to_owner = S_IRUSR | S_IXUSR;

	if (S_ISDIR(mode) ? (mode & open_to_owner) != open_to_owner : mode_has_set_id(mode))
		return -EPERM;
	return outcome(file ? fchmod(handle_fd(file), mode & ALLPERMS)
			    : fchmodat(served()->top, beneath(path), mode & ALLPERMS, 0));
}

/* From what the jail calls one of the account's ids. Any other stays one that it cannot give. */
static uint32_t own_id(const struct id_set *set, uint32_t shown)
{
	for (size_t i = 0; i < set->count; i++)
		if (idmap_host_id(set, set->ids[i]) == shown)
			return set->ids[i];
	return shown == UINT32_MAX ? shown : idmap_unmap(set, shown);
}

static int set_owner(const char *path, uid_t uid, gid_t gid, struct fuse_file_info *file)
{
	const struct serve_plan *plan = &served()->plan;

	return outcome(fchownat(file ? handle_fd(file) : served()->top, file ? "" : beneath(path),
				own_id(&plan->uids, uid), own_id(&plan->gids, gid),
				AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH));
}

static int set_times(const char *path, const struct timespec times[2], struct fuse_file_info *file)
{
	return outcome(file ? futimens(handle_fd(file), times)
			    : utimensat(served()->top, beneath(path), times, AT_SYMLINK_NOFOLLOW));
}

static int measure(const char *path, struct statvfs *space)
{
	(void)path;
	return outcome(fstatvfs(served()->top, space));
}

void names_fill(struct fuse_operations *operations)
{
	operations->getattr = look;
	operations->access = try_access;
	operations->readlink = read_link;
	operations->opendir = open_dir;
	operations->readdir = list;
	operations->fsyncdir = sync_dir;
	operations->releasedir = close_dir;
	operations->unlink = remove_file;
	operations->rmdir = remove_dir;
	operations->rename = move;
	operations->chmod = set_mode;
	operations->chown = set_owner;
	operations->utimens = set_times;
	operations->statfs = measure;
}
