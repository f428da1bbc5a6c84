#include "lib/sys/file_replace.h"

#include <string.h>
#include <sys/xattr.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/sys/file.h"

static int inherit_attributes(int fd, const char *path, mode_t mode)
{
	struct stat old;
	char label[256];

	if (stat(path, &old) < 0)
		return errno == ENOENT ? fchmod(fd, mode) : -1;

	const ssize_t length = getxattr(path, "security.selinux", label, sizeof(label));
	if (length > 0 && fsetxattr(fd, "security.selinux", label, (size_t)length, 0) < 0 &&
	    errno != EOPNOTSUPP)
		return -1;
	return fchown(fd, old.st_uid, old.st_gid) < 0 ? -1 : fchmod(fd, old.st_mode & 07777);
}

int file_replace(const char *path, const char *text, mode_t mode, struct error *err)
{
	/* A link stays a link: the file behind it is the one that its owner manages. */
	AUTO_FREE char *real = realpath(path, NULL);
	const char *target = real ? real : path;
	AUTO_FREE char *temporary = xformat("%s~XXXXXX", target);
	AUTO_FREE char *parent = xstrdup(target);
	AUTO_CLOSE int fd = mkostemp(temporary, O_CLOEXEC);

	if (fd < 0)
		return fail_errno(err, "write %s", path);
	if (file_write_fd(fd, text, strlen(text)) < 0 || inherit_attributes(fd, target, mode) < 0 ||
	    fsync(fd) < 0 || rename(temporary, target) < 0) {
		const int problem = errno;

		unlink(temporary);
		errno = problem;
		return fail_errno(err, "write %s", path);
	}
	path_up(parent);

	AUTO_CLOSE int dir = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return dir < 0 || fsync(dir) < 0 ? fail_errno(err, "sync %s", parent) : 0;
}

int file_remove(const char *path, struct error *err)
{
	return unlink(path) < 0 && errno != ENOENT ? fail_errno(err, "remove %s", path) : 0;
}
