#include "libexec/root/build/disks.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/store/share.h"
#include "lib/store/share_server.h"
#include "lib/sys/presence.h"

/* A path that is gone is closed to the jail too. */
static int add_disk(struct jail *jail, const char *path, struct error *err)
{
	struct monitor_plan *plan = jail->plan;
	AUTO_CLOSE int top = share_reach(path, jail->account.name);
	struct stat status, other;
	struct statvfs mount;

	if (top < 0 && means_absent(errno))
		return 0;
	if (top < 0 || fstat(top, &status) < 0 || fstatvfs(top, &mount) < 0)
		return fail_errno(err, "look at %s", path);
	if (mount.f_flag & ST_RDONLY || !(S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)))
		return 0;
	for (size_t i = 0; i < plan->disk_count; i++)
		if (fstat(plan->disks[i], &other) == 0 && other.st_dev == status.st_dev)
			return 0;
	if (plan->disk_count == DISKS_MAX)
		return fail(err, "the writable shares are on more than %d filesystems", DISKS_MAX);
	return plan->disks[plan->disk_count++] = share_gauge(top, path, err);
}

/* A file server keeps the reserve itself, so that the monitor never waits for NFS. */
static int add_share(struct jail *jail, const struct mount_table *host, const char *path,
		     struct error *err)
{
	AUTO_CLOSE int top = share_reach(path, jail->account.name);

	if (top >= 0 && share_needs_server(top, jail->fds[FD_WRITE_IDS]))
		return 0;
	for (size_t i = 0; i < host->count; i++)
		if (path_within(host->entries[i].point, path) &&
		    add_disk(jail, host->entries[i].point, err) < 0)
			return -1;
	return add_disk(jail, path, err);
}

int disks_list(struct jail *jail, const struct mount_table *host, struct error *err)
{
	const struct setting *shares = &jail->policy.settings[KEY_WRITE];
	AUTO_FREE char *workspace = xformat("%s/%s", WORK_DIR, jail->account.name);

	if (jail_setting(jail, KEY_DISK) == UNLIMITED)
		return 0;
	if (jail_setting(jail, KEY_WORKSPACE) == WORKSPACE_PERSISTENT && !jail->plan->has_quota &&
	    add_disk(jail, workspace, err) < 0)
		return -1;
	for (size_t i = 0; i < shares->count; i++)
		if (add_share(jail, host, shares->values[i]->text, err) < 0)
			return -1;
	return 0;
}
