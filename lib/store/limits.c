#include "lib/store/limits.h"

#include <inttypes.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/store/host_limits.h"
#include "lib/sys/file.h"
#include "lib/sys/spawn.h"

/* People's slices have 100. */
#define CPU_WEIGHT "20"
#define CPU_PERIOD_US 100000

static int open_level(struct jail_cgroups *jail, enum cgroup_level level)
{
	AUTO_FREE char *path = cgroup_path(level, jail->entry->account, jail->entry->id);

	close_fd(&jail->dirs[level]);
	return jail->dirs[level] = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* Adds what sets a limit: lines for its cgroup file, or else properties for systemd. */
static void spell(const struct limit *limit, uint64_t value, bool systemd, struct strings *orders)
{
	const bool cpu = text_equal(limit->controller, "cpu") && value != UNLIMITED;
	AUTO_STRINGS struct strings disks = { 0 };

	if (limit->key == KEY_IO)
		host_list_disks(&disks); /* a failure shows when the limit is read back */
	for (size_t i = 0; i < disks.count; i++)
		strings_take(orders, systemd ? xformat("IOBandwidthMax=%" PRIu64 " /dev/block/%s",
						       value, disks.item[i])
					     : xformat("%s rbps=%" PRIu64 " wbps=%" PRIu64,
						       disks.item[i], value, value));
	if (limit->key == KEY_IO)
		return;
	if (systemd)
		strings_take(orders,
			     xformat("%s=%" PRIu64, limit->property, cpu ? value * 10000 : value));
	else if (cpu)
		strings_take(orders,
			     xformat("%" PRIu64 " %d", value * CPU_PERIOD_US / 100, CPU_PERIOD_US));
	else
		strings_take(orders, value == UNLIMITED ? xstrdup("max") : format_count(value));
}

static bool needs_setting(const struct jail_cgroups *jail, const struct limit *limit,
			  enum cgroup_level level)
{
	return limit->level == level && limit_available(jail->host, limit) &&
	       !limit_in_force(limit, jail->dirs[level], access_limit(jail->access, limit->key));
}

static int enable_controllers(const struct jail_cgroups *jail, int parent)
{
	static const char *const wanted[] = CONTROLLERS;
	AUTO_FREE char *order = NULL;

	for (size_t i = 0; i < COUNT(wanted); i++)
		if (host_has_controller(jail->host, wanted[i]))
			xappend(&order, "+%s ", wanted[i]);
	return order ? file_write(parent, "cgroup.subtree_control", order) : 0;
}

/* A write that fails shows when the limits are read back. */
static void write_limits(const struct jail_cgroups *jail, enum cgroup_level level)
{
	for (const struct limit *limit = limits; limit->file; limit++) {
		AUTO_STRINGS struct strings orders = { 0 };

		if (needs_setting(jail, limit, level))
			spell(limit, access_limit(jail->access, limit->key), false, &orders);
		for (size_t i = 0; i < orders.count; i++)
			file_write(jail->dirs[level], limit->file, orders.item[i]);
	}
	if (level == CGROUP_ALL)
		file_write(jail->dirs[level], "cpu.weight", CPU_WEIGHT);
}

int cgroups_make(struct jail_cgroups *jail, struct error *err)
{
	AUTO_CLOSE int root = open(jail->host->cgroup_root, O_PATH | O_CLOEXEC);
	int parent = root;

	if (root < 0)
		return fail_errno(err, "open %s", jail->host->cgroup_root);
	for (int i = CGROUP_ALL; i >= CGROUP_JAIL; i--) {
		const enum cgroup_level level = (enum cgroup_level)i;
		AUTO_FREE char *unit = cgroup_unit(level, jail->entry->account, jail->entry->id);

		if (!cgroup_has_level(level, jail->entry->account))
			continue;
		if (enable_controllers(jail, parent) < 0 &&
		    !policy_may_lack(jail->access->policy, LAYER_LIMITS))
			return fail_errno(err, "enable the cgroup controllers for %s", unit);
		if ((mkdirat(parent, unit, 0755) < 0 && errno != EEXIST) ||
		    (parent = open_level(jail, level)) < 0)
			return fail_errno(err, "make the cgroup %s", unit);
		write_limits(jail, level);
	}
	return 0;
}

static int request_level(struct jail_cgroups *jail, enum cgroup_level level, struct error *err)
{
	AUTO_STRINGS struct strings argv = { 0 };
	const bool scope = level == CGROUP_JAIL && jail->dirs[level] < 0;

	/* A slice that is there, with the right limits, costs no request. */
	const bool exists = open_level(jail, level) >= 0;
	strings_add(&argv, SCOPE_PATH);
	strings_take(&argv, cgroup_unit(level, jail->entry->account, jail->entry->id));
	if (scope) {
		AUTO_FREE char *slice = cgroup_unit(CGROUP_ACCOUNT, jail->entry->account, NULL);

		strings_take(&argv, xformat("Slice=%s", slice));
		strings_take(&argv, xformat("PIDs=%d", jail->init));
		strings_take(&argv, xformat("Description=Jail of %s", jail->entry->account));
	}
	for (const struct limit *limit = limits; limit->file; limit++)
		if (needs_setting(jail, limit, level) ||
		    (!exists && limit->level == level && limit_available(jail->host, limit) &&
		     (limit->key != KEY_IO || access_limit(jail->access, KEY_IO) != UNLIMITED)))
			spell(limit, access_limit(jail->access, limit->key), true, &argv);
	if (level == CGROUP_ALL && !exists)
		strings_add(&argv, "CPUWeight=" CPU_WEIGHT);
	return argv.count > 2 ? spawn_run((const char *const *)argv.item, NULL, err) : 0;
}

int cgroups_request(struct jail_cgroups *jail, struct error *err)
{
	for (int level = CGROUP_ALL; level >= CGROUP_JAIL; level--)
		if (cgroup_has_level((enum cgroup_level)level, jail->entry->account) &&
		    request_level(jail, (enum cgroup_level)level, err) < 0)
			return -1;
	for (int level = CGROUP_ALL; level >= CGROUP_JAIL; level--)
		if (cgroup_has_level((enum cgroup_level)level, jail->entry->account) &&
		    open_level(jail, (enum cgroup_level)level) < 0)
			return fail_errno(err, "open the cgroups that systemd made");
	return 0;
}

static int verify_limits(const struct jail_cgroups *jail, enum cgroup_level most, struct error *err)
{
	for (const struct limit *limit = limits; limit->file; limit++) {
		const uint64_t value = access_limit(jail->access, limit->key);
		const int dir = jail->dirs[limit->level];

		if (limit->level > most || value == UNLIMITED ||
		    !cgroup_has_level(limit->level, jail->entry->account) ||
		    limit_in_force(limit, dir, value))
			continue;

		const bool lacking = faccessat(dir, limit->file, F_OK, 0) < 0;
		if (lacking && errno != ENOENT)
			return fail_errno(err, "look for %s", limit->file);
		/* Only what the host lacks is optional, not a value that it has rejected. */
		if (lacking && policy_may_lack(jail->access->policy, LAYER_LIMITS))
			continue;

		AUTO_FREE char *text = keys[limit->key].type->format(value);
		return fail(err, "this host cannot enforce %s = %s: %s did not take it",
			    keys[limit->key].name, text, limit->file);
	}
	return 0;
}

int cgroups_follow(struct jail_cgroups *jail, enum cgroup_level most, struct error *err)
{
	for (int i = (int)most; i >= CGROUP_JAIL; i--) {
		const enum cgroup_level level = (enum cgroup_level)i;

		if (!cgroup_has_level(level, jail->entry->account))
			continue;
		if (level != CGROUP_JAIL && open_level(jail, level) < 0)
			return fail_errno(err, "open the account's cgroups");
		if (!jail->host->systemd)
			write_limits(jail, level);
		else if (request_level(jail, level, err) < 0)
			return -1;
	}
	return verify_limits(jail, most, err);
}

int cgroups_verify(const struct jail_cgroups *jail, struct error *err)
{
	uint64_t member;

	if (file_number(jail->dirs[CGROUP_JAIL], "cgroup.procs", NULL, &member) < 0)
		return fail_errno(err, "find the jail's init in its cgroup");
	if (member != (uint64_t)jail->init)
		return fail(err, "the jail's init is not in its cgroup");
	return verify_limits(jail, CGROUP_ALL, err);
}
