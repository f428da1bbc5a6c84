/* `disk`: a project quota on the workspace. The kernel lets no jail change a file's project. */
#include <sys/quota.h>
#include <sys/syscall.h>

#include "lib/base/quantity.h"
#include "lib/sys/quota.h"
#include "libexec/warden/jail.h"

#define BYTES_PER_INODE (16 * KIB)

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
		limit.dqb_ihardlimit = size / BYTES_PER_INODE;
	}
	if (quota_assign(dir, project) < 0)
		return fail_errno(err, "put the workspace under its quota");
	if (syscall(SYS_quotactl_fd, dir, QCMD((unsigned)Q_SETQUOTA, PRJQUOTA), project, &limit) <
	    0)
		return fail_errno(err, "set the workspace's quota");
	return 0;
}
