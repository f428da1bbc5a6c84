#include "cli/setup/storage.h"

#include <stdio.h>
#include <string.h>

#include "cli/host/agent_data.h"
#include "cli/host/mac.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/error.h"
#include "lib/base/quantity.h"
#include "lib/base/report.h"
#include "lib/store/registry_sweep.h"
#include "lib/sys/file.h"
#include "lib/sys/quota.h"
#include "lib/sys/spawn.h"

#define IMAGE STATE_DIR "/work.img"
#define FILLING STATE_DIR "/work.new"
#define PREVIOUS STATE_DIR "/work.old"
#define FSTAB "/etc/fstab"

/* With nofail the host boots without it, and agents are then refused for want of a workspace. */
#define MOUNT_OPTIONS "loop,prjquota,nosuid,nodev,nofail"

static int make_image(uint64_t size, struct error *err)
{
	AUTO_CLOSE int image = open(IMAGE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (image < 0)
		return fail_errno(err, "make %s", IMAGE);
	/* Reserved now, so that agents cannot later fill the filesystem around it. */
	if ((errno = posix_fallocate(image, 0, (off_t)size)))
		return fail_errno(err, "reserve the space for %s", IMAGE);
	return spawn_run(ARGV("mkfs.ext4", "-q", "-F", "-m", "0", "-I", "256", "-O",
			      "quota,project", "-E",
			      "nodiscard,lazy_itable_init=0,quotatype=prjquota", IMAGE),
			 NULL, err);
}

static int fill_image(struct error *err)
{
	struct error later;

	if (dir_ensure(FILLING, 0700, err) < 0 ||
	    spawn_run(ARGV("mount", "-t", "ext4", "-o", MOUNT_OPTIONS, IMAGE, FILLING), NULL, err) <
		    0)
		return fail_within(err,
				   "the kernel may lack the module quota_v2, which on Ubuntu is in "
				   "linux-modules-extra");

	const int copied = spawn_run(ARGV("cp", "-a", WORK_DIR "/.", FILLING), NULL, err);
	return spawn_run(ARGV("umount", FILLING), NULL, copied < 0 ? &later : err) < 0 ? -1
										       : copied;
}

static int mount_image(struct error *err)
{
	__attribute__((cleanup(changes_free))) struct changes changes = { 0 };
	AUTO_FREE char *table = file_read(AT_FDCWD, FSTAB);

	if (!table && errno != ENOENT)
		return fail_errno(err, "read %s", FSTAB);
	if (table && table[0] && strchr(table, '\0')[-1] != '\n')
		xappend(&table, "\n");
	xappend(&table, IMAGE " " WORK_DIR " ext4 " MOUNT_OPTIONS " 0 0\n");
	if (rename(WORK_DIR, PREVIOUS) < 0)
		return fail_errno(err, "move %s to %s", WORK_DIR, PREVIOUS);
	if (dir_ensure(WORK_DIR, 0700, err) == 0 && change_file(&changes, FSTAB, table, err) == 0 &&
	    spawn_run(ARGV("mount", WORK_DIR), NULL, err) == 0)
		return 0;
	changes_revert(&changes);
	if (rename(PREVIOUS, WORK_DIR) < 0)
		report("the workspaces are now in %s; move them back to %s", PREVIOUS, WORK_DIR);
	return -1;
}

int storage_create(uint64_t size, struct error *err)
{
	AUTO_REGISTRY struct registry registry = REGISTRY_INIT;
	AUTO_CLOSE int work = open(WORK_DIR, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat image;

	if (stat(IMAGE, &image) == 0) {
		AUTO_FREE char *actual = format_size((uint64_t)image.st_size);

		if (quota_available(work) <= 0)
			return fail(
				err,
				"%s exists but is not in use; run \"mount %s\", or move it away",
				IMAGE, WORK_DIR);
		if ((uint64_t)image.st_size != size)
			return fail(err, "%s already holds %s; resize2fs can change that", IMAGE,
				    actual);
		return 0;
	}
	/* Holding the registry keeps new jails from starting while the workspaces move. */
	if (registry_open(&registry, err) < 0)
		return -1;
	if (registry.count)
		return fail(
			err,
			"workspaces cannot move under live jails; run \"agentjail kill --all\"");

	if (agent_check_no_mounts(WORK_DIR, err) < 0)
		return -1;

	const bool done =
		make_image(size, err) == 0 && fill_image(err) == 0 && mount_image(err) == 0;
	rmdir(FILLING);
	if (!done) {
		unlink(IMAGE);
		return -1;
	}
	printf("Mounted %s on %s\n", IMAGE, WORK_DIR);
	if (rmdir(PREVIOUS) < 0)
		printf("The workspaces were copied there; delete %s when you are content.\n",
		       PREVIOUS);
	return mac_relabel(WORK_DIR, err);
}
