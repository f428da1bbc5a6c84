#include "libexec/root/build/root_kernel.h"

#include <sys/sysmacros.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/store/device.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/mount_new.h"
#include "lib/sys/mounts.h"
#include "lib/sys/random.h"
#include "libexec/root/build/root_gpus.h"

/* Ptys come from one pool for the whole host. */
#define PTYS_MAX 64

static bool has_devices(const struct stage *stage)
{
	return stage->jail->policy.settings[KEY_DEVICE].count > 0;
}

static int fill_dev(const struct stage *stage, const struct devices *devices)
{
	static const char *const links[][2] = {
		{ "/dev/fd", "/proc/self/fd" },	      { "/dev/stdin", "/proc/self/fd/0" },
		{ "/dev/stdout", "/proc/self/fd/1" }, { "/dev/stderr", "/proc/self/fd/2" },
		{ "/dev/ptmx", "pts/ptmx" },
	};

	for (const struct device *d = devices->item; d < devices->item + devices->count; d++)
		if (tree_node(&stage->root, d->path, S_IFCHR | 0666, makedev(d->major, d->minor)) <
		    0)
			return -1;
	for (size_t i = 0; i < COUNT(links); i++)
		if (tree_link(&stage->root, links[i][0], links[i][1]) < 0)
			return -1;
	return 0;
}

/*
 * Older kernels take no group above 2^31 here. A terminal then has its opener's, which also works.
 */
static int mount_terminals(const struct jail *jail, gid_t group)
{
	AUTO_FREE char *plain = xformat("ptmxmode=666 mode=620 max=%d", PTYS_MAX);

	if (group <= INT32_MAX)
		xappend(&plain, " gid=%u", group);

	AUTO_FREE char *options = jail_mount_options(jail, plain, "agentjail_devpts_t");
	return mount_new("devpts", options, MOUNT_DEVICES);
}

static int stage_dev(const struct stage *stage, struct error *err)
{
	const struct tree *root = &stage->root;
	const struct tree scratch = { stage->scratch.top, root->uid, root->gid, .parents = 0700 };
	AUTO_FREE char *owned =
		xformat("mode=755 size=4k nr_inodes=1024 uid=%u gid=%u", root->uid, root->gid);
	AUTO_FREE char *dev_options = jail_mount_options(stage->jail, owned, "agentjail_dev_t");
	AUTO_DEVICES struct devices devices = { 0 };

	if (devices_find(&stage->jail->policy, &devices, err) < 0)
		return -1;
	if (tree_mount(root, "/dev", mount_new("tmpfs", dev_options, MOUNT_DEVICES)) < 0 ||
	    fill_dev(stage, &devices) < 0 ||
	    tree_mount(root, "/dev/pts", mount_terminals(stage->jail, root->gid + TTY_GID)) < 0 ||
	    tree_dir(&scratch, "/shm", 01777) < 0 ||
	    tree_mount(root, "/dev/shm", mount_copy(scratch.top, "shm", MOUNT_PLAIN, -1)) < 0)
		return fail_errno(err, "make the jail's /dev");

	AUTO_CLOSE int dev = open_beneath(root->top, "/dev", O_PATH);
	if (dev < 0 || mount_restrict(dev, MOUNT_ATTR_RDONLY) < 0 ||
	    ruleset_allow(&stage->rules, root->top, "/dev", ACCESS_USE) < 0 ||
	    ruleset_allow(&stage->rules, root->top, "/dev/shm", ACCESS_WRITE) < 0)
		return fail_errno(err, "seal the jail's /dev");
	return 0;
}

static bool shows_in_proc(const struct stage *stage, const char *name)
{
	static const char *const shown[] = {
		"cgroups", "cpuinfo",	  "filesystems", "loadavg", "meminfo",
		"mounts",  "net",	  "self",	 "stat",    "sys",
		"sysvipc", "thread-self", "uptime",	 "version", "vmstat",
	};
	/* The libraries of a GPU look for its driver here. */
	static const char *const for_devices[] = { "devices", "driver", "modules" };
	uint64_t pid;

	return text_number(name, &pid) || text_among(name, shown, COUNT(shown)) ||
	       (has_devices(stage) && text_among(name, for_devices, COUNT(for_devices)));
}

static int replace_boot_id(const struct stage *stage, int proc)
{
	AUTO_FREE char *id = random_hex(32);
	AUTO_FREE char *text =
		id ? xformat("%.8s-%.4s-4%.3s-a%.3s-%.12s\n", id, id + 8, id + 13, id + 17, id + 20)
		   : NULL;

	if (!text || tree_file(&stage->scratch, "/boot_id", 0444, text) < 0)
		return -1;

	AUTO_CLOSE int place = open_beneath(proc, "sys/kernel/random/boot_id", O_PATH);
	AUTO_CLOSE int copy = mount_copy(stage->scratch.top, "boot_id", MOUNT_READ_ONLY, -1);
	return mount_attach(copy, place);
}

static int stage_proc(const struct stage *stage)
{
	const struct tree *root = &stage->root;
	AUTO_STRINGS struct strings names = { 0 };

	if (tree_dir(root, RUN_DIR, 0755) < 0 ||
	    tree_mount(root, "/proc", mount_new("proc", "", MOUNT_PLAIN | MOUNT_ATTR_NOEXEC)) < 0)
		return -1;

	AUTO_CLOSE int proc = open_beneath(root->top, "/proc", O_PATH);
	if (proc < 0 || dir_list(proc, ".", &names) < 0)
		return -1;
	for (size_t i = 0; i < names.count; i++) {
		if (shows_in_proc(stage, names.item[i]))
			continue;

		AUTO_CLOSE int place = open_beneath(proc, names.item[i], O_PATH);
		/* A link leads to something that has an entry of its own. */
		if ((place >= 0 || errno != ELOOP) && stage_mask(stage, place, true) < 0)
			return -1;
	}
	if (tree_mount(root, "/proc/sys", mount_copy(proc, "sys", MOUNT_READ_ONLY, -1)) < 0 ||
	    replace_boot_id(stage, proc) < 0)
		return -1;
	/*
	 * The kernel mounts a new procfs only where a whole one is mounted already. Nothing in the
	 * jail can reach this one.
	 */
	if (policy_nests(&stage->jail->policy) &&
	    tree_mount(&(struct tree){ root->top, 0, 0, .parents = 0 }, PINS_DIR "/proc",
		       mount_new("proc", "", MOUNT_PLAIN | MOUNT_ATTR_NOEXEC)) < 0)
		return -1;
	/* Processes name their threads, and the like, by writing here. */
	return ruleset_allow(&stage->rules, root->top, "/proc", ACCESS_USE);
}

static int stage_sys(const struct stage *stage)
{
	/* What runtimes size themselves by, and the jail's own interfaces. */
	static const char *const shown[] = {
		"/sys/devices/system/cpu",  "/sys/devices/system/node",
		"/sys/devices/virtual/net", "/sys/kernel/mm/transparent_hugepage",
		"/sys/class/net",
	};
	const uint64_t attributes = MOUNT_READ_ONLY | MOUNT_ATTR_NOEXEC;
	AUTO_FREE char *cgroup =
		cgroup_path(CGROUP_JAIL, stage->jail->entry.account, stage->jail->entry.id);

	if (tree_mount(&stage->scratch, "/sys", mount_new("sysfs", "", attributes)) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(shown); i++) {
		const int copy = mount_copy(stage->scratch.top, shown[i] + 1, attributes, -1);

		if ((copy >= 0 || errno != ENOENT) && tree_mount(&stage->root, shown[i], copy) < 0)
			return -1;
	}
	return tree_mount(&stage->root, "/sys/fs/cgroup",
			  mount_copy(AT_FDCWD, cgroup, attributes, -1));
}

int stage_kernel(const struct stage *stage, struct error *err)
{
	if (stage_dev(stage, err) < 0)
		return -1;
	if (stage_proc(stage) < 0)
		return fail_errno(err, "make the jail's /proc");
	return stage_sys(stage) < 0 ? fail_errno(err, "make the jail's /sys")
				    : stage_gpus(stage, err);
}
