/*
 * pam_bare.so MOUNTS FILTER
 *
 * The floor of a new connection. It has the kernel make a jail's namespaces and filesystems, that
 * many mounts in all, and load a ready-made filter. It starts no program and reads no policy, and
 * the session does not enter what it made.
 */
#include <linux/sched.h>
#include <sched.h>
#include <security/pam_modules.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/sys/mount_new.h"
#include "lib/sys/mounts.h"
#include "lib/sys/process.h"
#include "tests/bench/filters.h"

#define EXPORT __attribute__((visibility("default")))

static const struct {
	const char *type, *options;
} filesystems[] = {
	{ "overlay", "lowerdir=/usr upperdir=upper workdir=work" },
	{ "proc", "" },
	{ "sysfs", "" },
	{ "devpts", "" },
	{ "tmpfs", "" },
};

static int add_mount(size_t number)
{
	AUTO_FREE char *place = xformat("%zu", number);
	AUTO_CLOSE int mount = number < COUNT(filesystems)
				       ? mount_new(filesystems[number].type,
						   filesystems[number].options, MOUNT_PLAIN)
				       : mount_copy(AT_FDCWD, "0", MOUNT_PLAIN, -1);

	return mount < 0 || mkdir(place, 0755) < 0 ? -1 : mount_attach_path(mount, place);
}

static int build(uint64_t mounts, const char *filter)
{
	AUTO_CLOSE int root = mount_new("tmpfs", "", MOUNT_PLAIN);
	AUTO_CLOSE int program = mount_copy(AT_FDCWD, filter, MOUNT_PLAIN, -1);

	if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
	    mount_attach_path(root, "/srv") < 0 || fchdir(root) < 0 || mkdir("upper", 0755) < 0 ||
	    mkdir("work", 0755) < 0 || mknod("filter", S_IFREG, 0) < 0 ||
	    mount_attach_path(program, "filter") < 0)
		return -1;
	/* The root and the filter are two of them. */
	for (size_t i = 0; i + 2 < mounts; i++)
		if (add_mount(i) < 0)
			return -1;
	if (syscall(SYS_pivot_root, ".", ".") < 0 || umount2(".", MNT_DETACH) < 0 ||
	    unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWTIME) < 0)
		return -1;
	return filters_apply("/filter");
}

EXPORT int pam_sm_open_session(pam_handle_t *pam, int flags, int argc, const char **argv)
{
	struct clone_args arguments = { .flags = CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET |
						 CLONE_NEWIPC | CLONE_NEWUTS };
	uint64_t mounts;
	int ends[2];
	char built;

	(void)pam;
	(void)flags;
	if (argc != 2 || !text_number(argv[0], &mounts) || pipe2(ends, O_CLOEXEC) < 0)
		return PAM_SESSION_ERR;
	/* As with a jail, nobody waits for it to be taken down. */
	if (clone_with(&arguments) == 0)
		_exit(build(mounts, argv[1]) < 0 || write(ends[1], "", 1) != 1);
	close(ends[1]);

	AUTO_CLOSE int answer = ends[0];
	return read(answer, &built, 1) == 1 ? PAM_SUCCESS : PAM_SESSION_ERR;
}

EXPORT int pam_sm_close_session(pam_handle_t *pam, int flags, int argc, const char **argv)
{
	(void)pam;
	(void)flags;
	(void)argc;
	(void)argv;
	return PAM_SUCCESS;
}
