#include "lib/store/host_limits.h"

#include <inttypes.h>
#include <sys/sysinfo.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/quota.h"

const struct limit limits[] = {
	{ KEY_MEMORY, CGROUP_JAIL, "memory", "memory.max", "MemoryMax" },
	{ KEY_SWAP, CGROUP_JAIL, "memory", "memory.swap.max", "MemorySwapMax" },
	{ KEY_CPU, CGROUP_JAIL, "cpu", "cpu.max", "CPUQuotaPerSecUSec" },
	{ KEY_TASKS, CGROUP_JAIL, "pids", "pids.max", "TasksMax" },
	{ KEY_IO, CGROUP_JAIL, "io", "io.max", NULL },
	{ KEY_ACCOUNT_MEMORY, CGROUP_ACCOUNT, "memory", "memory.max", "MemoryMax" },
	{ KEY_ACCOUNT_CPU, CGROUP_ACCOUNT, "cpu", "cpu.max", "CPUQuotaPerSecUSec" },
	{ KEY_ACCOUNT_TASKS, CGROUP_ACCOUNT, "pids", "pids.max", "TasksMax" },
	{ KEY_OWNER_MEMORY, CGROUP_OWNER, "memory", "memory.max", "MemoryMax" },
	{ KEY_OWNER_TASKS, CGROUP_OWNER, "pids", "pids.max", "TasksMax" },
	{ KEY_TOTAL_MEMORY, CGROUP_ALL, "memory", "memory.max", "MemoryMax" },
	{ KEY_TOTAL_TASKS, CGROUP_ALL, "pids", "pids.max", "TasksMax" },
	{ 0 },
};

bool limit_available(const struct host *host, const struct limit *limit)
{
	return host_has_controller(host, limit->controller);
}

int host_list_disks(struct strings *disks)
{
	AUTO_CLOSE int block = open("/sys/block", O_PATH | O_CLOEXEC);
	AUTO_STRINGS struct strings names = { 0 };

	if (dir_list(block, ".", &names) < 0)
		return -1;
	for (size_t i = 0; i < names.count; i++) {
		AUTO_CLOSE int disk = openat(block, names.item[i], O_PATH | O_CLOEXEC);
		AUTO_FREE char *number = disk < 0 ? NULL : file_read(disk, "dev");
		uint64_t size = 0, hidden = 0;

		if ((!number || file_number(disk, "size", NULL, &size) < 0 ||
		     file_number(disk, "hidden", NULL, &hidden) < 0) &&
		    errno != ENOENT)
			return -1;
		if (number && size && !hidden)
			text_split(number, "\n", disks);
	}
	return 0;
}

static bool io_in_force(const char *text, uint64_t value)
{
	AUTO_FREE char *wanted = xformat("rbps=%" PRIu64 " wbps=%" PRIu64 " ", value, value);
	AUTO_STRINGS struct strings disks = { 0 };

	if (value == UNLIMITED)
		return !text[0];
	if (host_list_disks(&disks) < 0)
		return false;
	for (size_t i = 0; i < disks.count; i++) {
		AUTO_FREE char *limit = text_field(text, disks.item[i]);

		if (!limit || !text_after(limit, wanted))
			return false;
	}
	return true;
}

bool limit_in_force(const struct limit *limit, int dir, uint64_t value)
{
	AUTO_FREE char *text = file_read(dir, limit->file);
	struct sysinfo system;
	uint64_t actual, period;

	if (!text)
		return (errno == ENOENT || dir < 0) &&
		       (value == UNLIMITED ||
			(limit->key == KEY_SWAP && sysinfo(&system) == 0 && system.totalswap == 0));
	if (limit->key == KEY_IO)
		return io_in_force(text, value);
	if (!text_number(text, &actual))
		return value == UNLIMITED;
	if (text_equal(limit->controller, "cpu"))
		return strchr(text, ' ') && text_number(strchr(text, ' ') + 1, &period) &&
		       actual * 100 == value * period;
	if (text_equal(limit->controller, "memory"))
		value -= value % (uint64_t)sysconf(_SC_PAGESIZE);
	return actual == value;
}

static int check_limits(const struct host *host, const struct policy *policy, struct error *err)
{
	const struct value *disk = policy_value(policy, KEY_DISK);

	for (const struct limit *limit = limits; limit->file; limit++)
		if (policy_number(policy, limit->key) != UNLIMITED &&
		    !limit_available(host, limit) &&
		    (limit->level != CGROUP_OWNER || policy_name(policy, KEY_OWNER)))
			return fail(err,
				    "this host cannot enforce %s: cgroup v2 has no %s controller; "
				    "enable it, or set optional = limits under [defaults]",
				    keys[limit->key].name, limit->controller);

	/* The built-in `disk` holds only where quotas exist. */
	if (!disk->origin.file || disk->number == UNLIMITED ||
	    policy_number(policy, KEY_WORKSPACE) == WORKSPACE_EPHEMERAL)
		return 0;

	AUTO_CLOSE int work = open(WORK_DIR, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	const int quotas = work < 0 ? -1 : quota_available(work);

	if (quotas < 0)
		return fail_errno(err, "ask for the quotas of %s", WORK_DIR);
	if (!quotas)
		return fail(
			err,
			"this host cannot enforce disk: %s has no project quotas; an admin can run "
			"\"agentjail setup --storage SIZE\", or set optional = limits under "
			"[defaults]",
			WORK_DIR);
	return 0;
}

int host_check_policy(const struct host *host, const struct policy *policy, struct error *err)
{
	if (host->doubt.text[0])
		return fail(err, "%s", host->doubt.text);
	if (!host->cgroup_root)
		return fail(err, "this host has no cgroup v2 at /sys/fs/cgroup; mount it");
	if (!policy_may_lack(policy, LAYER_LIMITS) && check_limits(host, policy, err) < 0)
		return -1;
	if (!host->landlock_abi && !policy_may_lack(policy, LAYER_LANDLOCK))
		return fail(err, "this kernel has no Landlock; add landlock to its lsm= option, or "
				 "set optional = landlock under [defaults]");
	if (policy_number(policy, KEY_WATCH) && !host_can_watch(host) &&
	    !policy_may_lack(policy, LAYER_BPF))
		return fail(err, "watch = yes needs %s; or set optional = bpf under [defaults]",
			    host_watch_needs());
	if (host->mac_enforcing && !host->mac_loaded && !policy_may_lack(policy, LAYER_MAC))
		return fail(err,
			    "%s is active but does not enforce agentjail's policy; an admin can "
			    "run \"agentjail "
			    "setup\", or set optional = mac under [defaults]",
			    mac_name(host->mac));
	return 0;
}
