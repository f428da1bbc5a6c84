#include "libexec/root/build/quota.h"

#include <sys/quota.h>
#include <unistd.h>

#include "lib/sys/disk_room.h"
#include "lib/sys/quota.h"

int quota_apply(const struct jail *jail, int dir, struct error *err)
{
	const uint64_t size = jail_setting(jail, KEY_DISK);
	const uint32_t project = jail->record.base;
	struct dqblk limit = { .dqb_valid = QIF_LIMITS };

	const int available = quota_available(dir);

	if (available <= 0)
		return available < 0 ? fail_errno(err, "ask for the workspace's quota") : 0;
	if (size != UNLIMITED) {
		limit.dqb_bhardlimit = size / QIF_DQBLKSIZE;
		limit.dqb_ihardlimit = size / DISK_BYTES_PER_INODE;
	}
	if (quota_assign(dir, project) < 0)
		return fail_errno(err, "put the workspace under its quota");
	if (quotactl_fd(dir, QCMD((unsigned)Q_SETQUOTA, PRJQUOTA), project, &limit) < 0)
		return fail_errno(err, "set the workspace's quota");
	return 1;
}
