#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>

#include "cli/common/colour.h"
#include "cli/common/command.h"
#include "cli/host/agents.h"
#include "cli/host/caller.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json.h"
#include "lib/base/layout.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/store/config_files.h"
#include "lib/store/owner.h"
#include "lib/store/stopped.h"
#include "lib/sys/freezer.h"
#include "lib/sys/json_output.h"
#include "lib/sys/process.h"
#include "lib/sys/quota.h"
#include "lib/sys/spawn.h"

#define ROW "%-20s  %-16s  %-10s  %-12s  %7s  "
/* For measuring all workspaces that have no quota. */
#define MEASURING_MS 10000

/* Within a project, the kernel reports the quota's figures as the filesystem's. */
static uint64_t disk_use(const char *name, uint64_t deadline_ms)
{
	AUTO_FREE char *path = agent_workspace(name);
	AUTO_CLOSE int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO_FREE char *said = NULL;
	struct statvfs own, whole;
	struct error ignored;
	uint64_t kib;

	if (dir < 0)
		return UNLIMITED;
	if (quota_available(dir) > 0 && fstatvfs(dir, &own) == 0 &&
	    statvfs(WORK_DIR, &whole) == 0 && own.f_blocks != whole.f_blocks)
		return (own.f_blocks - own.f_bfree) * own.f_frsize;
	if (clock_ms() > deadline_ms ||
	    spawn_run(ARGV("timeout", "5", "du", "-sxk", "--", path), &said, &ignored) < 0)
		return UNLIMITED;
	return text_number(said, &kib) ? kib * KIB : UNLIMITED;
}

static void note_time(const char *path, time_t *latest)
{
	struct stat status;

	if (stat(path, &status) == 0)
		*latest = MAX(*latest, status.st_mtime);
}

/* A jail's record changes with each login and logout. */
static const char *state_of_jails(const char *name, const struct registry *registry, time_t now,
				  time_t *used)
{
	bool frozen = false, running = false, live = false;
	struct error ignored;

	for (const struct jail_entry *jail = registry->jails;
	     jail < registry->jails + registry->count; jail++) {
		if (!text_equal(jail->account, name) || jail->ending)
			continue;

		AUTO_JSON json_t *record = registry_read(jail, &ignored);
		AUTO_FREE char *path = registry_path(jail);
		note_time(path, used);
		live = live || record;
		running = running || (record && json_get_quantity(record, "connections"));
		frozen = frozen || cgroup_frozen(name, jail->id) > 0;
	}
	*used = running && !frozen ? now : *used;
	return frozen || registry_check_stopped(name, &ignored) < 0 ? "frozen"
	       : running					    ? "running"
	       : live						    ? "lingering"
								    : "idle";
}

static json_t *describe(const char *name, const struct config *config,
			const struct registry *registry, uint64_t deadline_ms)
{
	AUTO_FREE char *last_jail = xformat("%s/%s", LAST_JAILS_DIR, name);
	AUTO_ACCOUNT struct account account = { 0 };
	AUTO_POLICY struct policy policy = { 0 };
	struct account_record record = { 0 };
	struct error problem = { "" };
	const time_t now = time(NULL);
	time_t used = 0;
	const char *state = state_of_jails(name, registry, now, &used);
	const bool resolved = config && account_lookup_agent(name, &account, &problem) == 0 &&
			      policy_resolve(config, name, &account.groups, &policy, &problem) == 0;

	if (account_record_read(name, &record, &problem) > 0 && (record.removed || record.disabled))
		state = record.removed ? "removed" : "disabled";
	else if (!resolved || account_check(&account, &record, &problem) < 0)
		state = "refused";
	else if (owner_check_standing(config, &policy, name, &problem) < 0)
		state = "disabled";
	if (!used)
		note_time(last_jail, &used);
	return json_pack(
		"{so ss? ss? ss so so so}", "account", json_text(name), "owner",
		resolved ? policy_name(&policy, KEY_OWNER) : NULL, "profile",
		resolved && !record.removed ? policy_value(&policy, KEY_PROFILE)->text : NULL,
		"state", state, "problem", problem.text[0] ? json_text(problem.text) : json_null(),
		"seconds_since_use", json_quantity(used ? (uint64_t)MAX(now - used, 0) : UNLIMITED),
		"disk", json_quantity(disk_use(name, deadline_ms)));
}

static const char *or_dash(const json_t *agent, const char *field)
{
	return json_get_text(agent, field)[0] ? json_get_text(agent, field) : "-";
}

/* In its largest unit alone. Allocated. */
static char *format_age(uint64_t seconds)
{
	if (seconds < 60 || seconds == UNLIMITED)
		return xstrdup(seconds < 60 ? "now" : "never");

	const uint64_t unit = seconds < 3600 ? 60 : seconds < 86400 ? 3600 : 86400;
	AUTO_FREE char *time = format_duration(seconds - seconds % unit);
	return xformat("%s ago", time);
}

static void print_row(const json_t *agent)
{
	const char *state = json_get_text(agent, "state"),
		   *problem = json_get_text(agent, "problem");
	const uint64_t bytes = json_get_quantity(agent, "disk");
	AUTO_FREE char *age = format_age(json_get_quantity(agent, "seconds_since_use"));
	AUTO_FREE char *disk = bytes == UNLIMITED ? xstrdup("-") : format_size(bytes);

	printf(ROW, json_get_text(agent, "account"), or_dash(agent, "owner"),
	       or_dash(agent, "profile"), age, disk);
	print_tinted(text_equal(state, "running")				   ? TINT_GOOD
		     : text_equal(state, "idle") || text_equal(state, "lingering") ? TINT_NONE
										   : TINT_BAD,
		     "%s", state);
	printf("%s%s\n", problem[0] ? ": " : "", problem);
}

static int list_agents(const struct arguments *arguments, struct error *err)
{
	AUTO_REGISTRY struct registry registry = REGISTRY_INIT;
	AUTO_CONFIG struct config config = { 0 };
	AUTO_STRINGS struct strings names = { 0 };
	AUTO_JSON json_t *all = json_array();
	const uint64_t deadline_ms = clock_ms() + MEASURING_MS;
	const json_t *agent;
	size_t index;

	if (account_list_agents(&names, err) < 0 || caller_open_registry(&registry, false, err) < 0)
		return -1;
	registry_unlock(&registry);

	const bool valid = config_load(&config, err) == 0;
	for (size_t i = 0; i < names.count; i++)
		if (caller_sees(names.item[i]))
			json_array_append_new(all, describe(names.item[i], valid ? &config : NULL,
							    &registry, deadline_ms));
	if (arguments->option[OPT_JSON]) {
		json_print(json_incref(all));
	} else {
		print_tinted(TINT_HEADING, ROW "%s", "ACCOUNT", "OWNER", "PROFILE", "LAST USE",
			     "DISK", "STATE");
		putchar('\n');
		json_array_foreach(all, index, agent)
			print_row(agent);
	}
	return valid ? EXIT_YES : -1;
}

const struct command_spec agents_command = {
	.name = "agents",
	.synopsis = "[--json]",
	.summary = "List the agents",
	.help = "Lists the agents' accounts, with the owner, the profile, the last use and the "
		"size of the\n"
		"workspace. An owner sees only her own.\n",
	.options = TAKES(OPT_JSON),
	.needs_root = true,
	.run = list_agents,
};
