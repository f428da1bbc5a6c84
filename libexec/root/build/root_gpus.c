#include "libexec/root/build/root_gpus.h"

#include <limits.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/policy/gpus.h"
#include "lib/store/device.h"
#include "lib/sys/file.h"
#include "lib/sys/mounts.h"
#include "lib/sys/presence.h"
#include "lib/sys/spawn.h"
#include "lib/sys/trusted.h"

#define NODE_MAKER "/usr/bin/nvidia-modprobe"

/* What NCCL reads of each bridge above a card. The rest there is the host's other hardware. */
#define OF_BRIDGES                                                                                 \
	"class vendor device subsystem_vendor subsystem_device max_link_speed max_link_width "     \
	"numa_node local_cpus local_cpulist pci_bus/*"

/* Of these links, the jail gets those that lead to something that it has. */
#define INDEXES                                                                                    \
	"/sys/bus/pci/devices/* /sys/class/pci_bus/* /sys/class/drm/* /sys/class/kfd/* "           \
	"/sys/class/hwmon/* /sys/dev/char/*"

int gpus_wake(const struct policy *policy, struct error *err)
{
	const struct setting *devices = &policy->settings[KEY_DEVICE];

	for (size_t i = 0; i < devices->count; i++) {
		const struct gpu_maker *maker = gpu_maker(devices->values[i]->text);

		if (!maker || !maker->late_node || file_exists(maker->late_node) ||
		    !file_exists(NODE_MAKER))
			continue;
		if (file_check_trusted(NODE_MAKER, err) < 0 ||
		    spawn_run(ARGV(NODE_MAKER, "-u", "-c", "0"), NULL, err) < 0)
			return fail_within(err, "make %s", maker->late_node);
	}
	return 0;
}

/* A directory is mounted, and a file that anyone may read is copied. */
static int show(const struct stage *stage, const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return -1;
	if (S_ISDIR(status.st_mode))
		return tree_mount(
			&stage->root, path,
			mount_copy(AT_FDCWD, path, MOUNT_READ_ONLY | MOUNT_ATTR_NOEXEC, -1));

	AUTO_FREE char *text = status.st_mode & S_IROTH ? file_read(AT_FDCWD, path) : NULL;
	return text ? tree_file(&stage->root, path, 0444, text) : 0;
}

static int show_link(const struct stage *stage, const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);
	AUTO_CLOSE int there = real ? open_beneath(stage->root.top, real, O_PATH) : -1;
	char target[PATH_MAX] = "";

	return there < 0 || readlink(path, target, sizeof(target) - 1) < 0
		       ? 0
		       : tree_link(&stage->root, path, target);
}

static int each_match(const struct stage *stage, const char *dir, const char *patterns,
		      int (*act)(const struct stage *stage, const char *path))
{
	AUTO_STRINGS struct strings paths = { 0 };

	if (paths_match(dir, patterns, &paths) < 0)
		return -1;
	for (size_t i = 0; i < paths.count; i++)
		if (act(stage, paths.item[i]) < 0)
			return -1;
	return 0;
}

static int show_card(const struct stage *stage, const char *link)
{
	AUTO_FREE char *path = realpath(link, NULL);

	if (!path || show(stage, path) < 0 || show_link(stage, link) < 0)
		return -1;
	while (path_up(path) && text_after(path, "/sys/devices/"))
		if (each_match(stage, path, OF_BRIDGES, show) < 0)
			return -1;
	return 0;
}

int stage_gpus(const struct stage *stage, struct error *err)
{
	const struct setting *devices = &stage->jail->policy.settings[KEY_DEVICE];

	for (size_t i = 0; i < devices->count; i++) {
		const struct gpu_maker *maker = gpu_maker(devices->values[i]->text);
		AUTO_FREE char *driver = maker ? xformat(PCI_DRIVERS "/%s", maker->driver) : NULL;

		if (maker && (each_match(stage, driver, PCI_ADDRESS, show_card) < 0 ||
			      each_match(stage, NULL, maker->sys, show) < 0 ||
			      each_match(stage, NULL, INDEXES, show_link) < 0))
			return fail_errno(err, "show %s in the jail's /sys", maker->name);
	}
	return 0;
}
