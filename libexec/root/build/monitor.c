#include "libexec/root/build/monitor.h"

#include <linux/capability.h>
#include <sys/capability.h>
#include <time.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/syscall_list.h"
#include "lib/base/text.h"
#include "lib/policy/alert.h"
#include "lib/policy/credential.h"
#include "lib/proto/message.h"
#include "lib/store/fingerprint.h"
#include "lib/store/keeper.h"
#include "lib/sys/file.h"
#include "lib/sys/filter.h"
#include "lib/sys/installed.h"
#include "lib/sys/memfile.h"
#include "lib/sys/memfile_read.h"
#include "lib/sys/process.h"
#include "libexec/root/build/filter.h"

/*
 * The monitor keeps six of these. Its children start with the others too, to make places and id
 * maps for mounts, and to take their own ids.
 */
static const cap_value_t passed_on[] = { CAP_SYS_ADMIN, CAP_SYS_CHROOT,	  CAP_SYS_PTRACE,
					 CAP_KILL,	CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH,
					 CAP_CHOWN,	CAP_FOWNER,	  CAP_SETUID,
					 CAP_SETGID,	CAP_SETPCAP,	  CAP_SETFCAP };

/* The shipped lists cannot name these calls, since no jail may make them. */
static const char *const root_calls[] = { "clone3",	"setns",	 "open_tree",
					  "move_mount", "mount_setattr", "umount2",
					  "mount",	"pivot_root",	 "fsopen",
					  "fsconfig",	"fsmount",	 "fspick",
					  "chroot",	"fanotify_init", "quotactl_fd" };
static const char *const builder_calls[] = { "bpf", "keyctl" };

static void allow(struct syscall_set *set, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		set->has[syscall_number(names[i])] = true;
}

/*
 * Every child inherits the filter and the bounding set. So where the monitor starts the admin's
 * programs or a tool's jail, it can be refused only what no jail may call either.
 */
static int confine(const struct jail *jail, struct error *err)
{
	const struct monitor_plan *plan = jail->plan;
	const bool wide =
		plan->has_tools || plan->notifies || credentials_run_commands(jail->credentials);
	struct syscall_set allowed = { 0 };

	if (syscall_list_load(installed_read, "monitor", &allowed, err) < 0)
		return -1;
	allow(&allowed, root_calls, COUNT(root_calls));
	allow(&allowed, builder_calls, plan->has_tools ? COUNT(builder_calls) : 0);
	for (int number = 0; wide && number < SYSCALL_MAX; number++) {
		AUTO_FREE char *name = syscall_name(number);

		allowed.has[number] = allowed.has[number] || (name && !syscall_is_forbidden(name));
	}
	for (cap_value_t each = 0; !plan->has_tools && each < cap_max_bits(); each++) {
		bool kept = false;

		for (size_t i = 0; i < COUNT(passed_on); i++)
			kept = kept || passed_on[i] == each;
		if (!kept && cap_drop_bound(each) < 0)
			return fail_errno(err, "drop the monitor's capabilities");
	}

	AUTO_CLOSE int program = filter_compile_allowed(&allowed, err);
	size_t size = 0;
	AUTO_FREE struct sock_filter *code = program < 0 ? NULL : memfile_read(program, 0, &size);
	if (!code ||
	    load_filter(&(struct sock_fprog){ (unsigned short)(size / sizeof(*code)), code }) < 0)
		return program < 0 ? -1 : fail_errno(err, "load the monitor's seccomp filter");
	return 0;
}

static uint64_t milliseconds(const struct jail *jail, enum key_id id)
{
	return jail_setting(jail, id) == UNLIMITED ? UNLIMITED : jail_setting(jail, id) * 1000;
}

static uint64_t ms_until_gift_ends(const struct jail *jail)
{
	const uint64_t until =
		json_get_quantity(json_object_get(jail->listing, "fingerprint"), GIVEN_UNTIL);
	const uint64_t now = (uint64_t)time(NULL);

	return until == UNLIMITED || jail_tool(jail) ? UNLIMITED : (until - MIN(until, now)) * 1000;
}

void monitor_describe_account(const struct jail *jail)
{
	struct monitor_plan *plan = jail->plan;

	text_copy(plan->id, sizeof(plan->id), jail->entry.id);
	text_copy(plan->account, sizeof(plan->account), jail->entry.account);
	plan->uid = jail->account.uid;
	plan->gid = jail->account.gid;
	plan->base = jail->record.base;
	plan->group_count = (uint32_t)jail->account.groups.count;
	memcpy(plan->groups, jail->account.gids, plan->group_count * sizeof(gid_t));
	for (uint32_t i = 0; i < COUNT(plan->large_ids[0]); i++) {
		plan->large_ids[0][i] = idmap_unmap(&jail->uids, plan->base + SMALL_IDS + i);
		plan->large_ids[1][i] = idmap_unmap(&jail->gids, plan->base + SMALL_IDS + i);
	}
	plan->uids = jail->uids;
	plan->gids = jail->gids;
	plan->host = jail->host;
	plan->uids.ids = plan->gids.ids = NULL;
	plan->host.cgroup_root = NULL;
	plan->mac = jail_mac(jail);
	plan->is_tool = jail_tool(jail);
}

int monitor_describe_policy(const struct jail *jail, struct error *err)
{
	const struct setting *rules = &jail->policy.settings[KEY_ALERT];
	const uint64_t most_ms = milliseconds(jail, KEY_MAX_TIME);
	struct monitor_plan *plan = jail->plan;
	struct alert alert;

	plan->linger_ms =
		json_object_get(jail->listing, "scope_key") ? milliseconds(jail, KEY_LINGER) : 0;
	plan->max_time_ms = most_ms == UNLIMITED
				    ? most_ms
				    : most_ms - MIN(most_ms, clock_ms() - plan->started_ms);
	plan->review_ms = ms_until_gift_ends(jail);
	plan->max_grant_seconds = jail_setting(jail, KEY_MAX_GRANT_TIME);
	plan->has_tools = jail->policy.settings[KEY_TOOLS].count;
	plan->learns = policy_learns(&jail->policy);
	plan->records = jail_setting(jail, KEY_RECORD);
	plan->notifies = policy_program(&jail->policy, KEY_NOTIFY);
	plan->keeps_state = keeper_is_wanted(&jail->policy);
	plan->hides = jail->access.hidden.count;
	plan->guards_modes = access_guards_modes(&jail->access);
	plan->alert_count = (uint32_t)MIN(rules->count, ALERTS_MAX);
	for (size_t i = 0; i < plan->alert_count; i++) {
		struct alert_rule *rule = &plan->alerts[i];

		if (alert_parse(rules->values[i]->text, &alert, err) < 0)
			return -1;
		*rule = (struct alert_rule){ alert.count, alert.seconds, alert.action, "", "" };
		text_copy(rule->kind, sizeof(rule->kind), alert.kind);
		text_copy(rule->text, sizeof(rule->text), rules->values[i]->text);
	}
	return 0;
}

static int write_plan_from(const struct jail *jail, size_t start, struct error *err)
{
	const size_t size = offsetof(struct monitor_plan, alerts) - start +
			    jail->plan->alert_count * sizeof(struct alert_rule);

	if (pwrite(jail->fds[FD_PLAN], (char *)jail->plan + start, size, (off_t)start) !=
	    (ssize_t)size)
		return fail_errno(err, "write the monitor's plan");
	return 0;
}

int monitor_write_settings(const struct jail *jail, struct error *err)
{
	return write_plan_from(jail, offsetof(struct monitor_plan, coverer), err);
}

static bool keep_open(const int *fds, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (fds[i] >= 0 && fcntl(fds[i], F_SETFD, 0) < 0)
			return false;
	return true;
}

int monitor_exec(struct jail *jail, struct error *err)
{
	struct monitor_plan *plan = jail->plan;
	int *fds = jail->fds;

	plan->login = jail->login;
	plan->started_ms = clock_ms();
	fds[FD_CGROUP] = jail->cgroups.dirs[CGROUP_JAIL];
	if ((fds[FD_HELPER] = open(HELPER_PATH, O_PATH | O_CLOEXEC)) < 0)
		return fail_errno(err, "open %s", HELPER_PATH);
	if ((fds[FD_BUILDER] = open("/proc/self/exe", O_PATH | O_CLOEXEC)) < 0 ||
	    (fds[FD_PLAN] = memfile_make(NULL, 0)) < 0 ||
	    ftruncate(fds[FD_PLAN], sizeof(*plan)) < 0 ||
	    (fds[FD_CALLER] = fcntl(PARENT_FD, F_DUPFD_CLOEXEC, 0)) < 0 ||
	    (fds[FD_GRANTS] = memfile_make(NULL, 0)) < 0 ||
	    fcntl(fds[FD_DEPUTY], F_SETFL, O_NONBLOCK) < 0)
		return fail_errno(err, "prepare for the monitor");
	if (monitor_describe_policy(jail, err) < 0 || write_plan_from(jail, 0, err) < 0 ||
	    confine(jail, err) < 0)
		return -1;

	AUTO_FREE char *argument = xformat("%d", fds[FD_PLAN]);
	if (keep_open(fds, PLAN_FD_COUNT) && keep_open(plan->disks, plan->disk_count) &&
	    dup2(jail->errors, STDERR_FILENO) >= 0)
		execve(MONITOR_PATH, (char *const[]){ "agentjail-monitor", argument, NULL },
		       (char *const[]){ NULL });
	return fail_errno(err, "start %s", MONITOR_PATH);
}
