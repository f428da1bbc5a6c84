#include "lib/sys/quota.h"

#include <linux/dqblk_xfs.h>
#include <linux/fs.h>
#include <linux/openat2.h>
#include <sys/ioctl.h>
#include <sys/quota.h>
#include <sys/xattr.h>

#include "lib/base/cleanup.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"

#define DEPTH_MAX 256

static int adopt(int fd, uint32_t project, int depth_left);

static int adopt_entry(int dir, const char *name, uint32_t project, int depth_left)
{
	struct stat status;

	/* Links and special files cannot be given a project, and hold no data. */
	if (fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : -1;
	if (!(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
		return 0;

	AUTO_CLOSE int fd = open_resolved(dir, name, O_RDONLY | O_NONBLOCK | O_NOCTTY,
					  RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
	if (fd < 0)
		return errno == ENOENT || errno == EXDEV ? 0 : -1;
	return adopt(fd, project, depth_left);
}

/* Takes in files from before the quota. A directory comes last, so an interrupted walk resumes. */
static int adopt(int fd, uint32_t project, int depth_left)
{
	AUTO_STRINGS struct strings names = { 0 };
	struct fsxattr attributes;
	struct stat status;

	if (fstat(fd, &status) < 0 || ioctl(fd, FS_IOC_FSGETXATTR, &attributes) < 0)
		return -1;

	const uint32_t inherit = S_ISDIR(status.st_mode) ? FS_XFLAG_PROJINHERIT : 0;
	if (attributes.fsx_projid == project && (attributes.fsx_xflags & inherit) == inherit)
		return 0;
	errno = ELOOP;
	if (inherit && (depth_left == 0 || dir_list(fd, ".", &names) < 0))
		return -1;
	for (size_t i = 0; i < names.count; i++)
		if (adopt_entry(fd, names.item[i], project, depth_left - 1) < 0)
			return -1;
	attributes.fsx_projid = project;
	attributes.fsx_xflags |= inherit;
	return ioctl(fd, FS_IOC_FSSETXATTR, &attributes);
}

int quota_assign(int dir, uint32_t project)
{
	return adopt(dir, project, DEPTH_MAX);
}

int quota_available(int dir)
{
	struct fs_quota_statv state = { .qs_version = FS_QSTATV_VERSION1 };

	if (quotactl_fd(dir, QCMD((unsigned)Q_XGETQSTATV, PRJQUOTA), 0, &state) == 0)
		return (state.qs_flags & FS_QUOTA_PDQ_ENFD) != 0;
	/* The kernel or the filesystem has no quotas, none of this type, or none switched on. */
	return errno == ENOSYS || errno == EINVAL || errno == ESRCH || errno == EOPNOTSUPP ? 0 : -1;
}
