#include "libexec/root/build/call_rules.h"

#include <sys/syscall.h>

#include "lib/base/cleanup.h"
#include "lib/base/syscall_list.h"
#include "lib/proto/deputy.h"
#include "lib/sys/installed.h"

/* Each field is an argument's place, counted from 1, or 0 if the call has no such argument. */
static const struct shape {
	const char *name;
	enum deputy_act act;
	uint8_t dirs[2], paths[2], flags, number;
} shapes[] = {
	{ "chmod", ACT_CHMOD, .paths = { 1 }, .number = 2 },
	{ "fchmod", ACT_CHMOD, { 1 }, .number = 2 },
	{ "fchmodat", ACT_CHMOD, { 1 }, { 2 }, .number = 3 },
	{ "fchmodat2", ACT_CHMOD, { 1 }, { 2 }, 4, 3 },
	{ "rename", ACT_RENAME, .paths = { 1, 2 } },
	{ "renameat", ACT_RENAME, { 1, 3 }, .paths = { 2, 4 } },
	{ "renameat2", ACT_RENAME, { 1, 3 }, { 2, 4 }, .flags = 5 },
	{ "link", ACT_LINK, .paths = { 1, 2 } },
	{ "linkat", ACT_LINK, { 1, 3 }, { 2, 4 }, .flags = 5 },
	{ "symlink", ACT_SYMLINK, .paths = { 2, 1 } },
	{ "symlinkat", ACT_SYMLINK, { 2 }, .paths = { 3, 1 } },
	{ "unlink", ACT_UNLINK, .paths = { 1 } },
	{ "unlinkat", ACT_UNLINK, { 1 }, { 2 }, .flags = 3 },
	{ "rmdir", ACT_RMDIR, .paths = { 1 } },
	{ "mkdir", ACT_MKDIR, .paths = { 1 }, .number = 2 },
	{ "mkdirat", ACT_MKDIR, { 1 }, { 2 }, .number = 3 },
	{ "mknod", ACT_MKNOD, .paths = { 1 }, .number = 2 },
	{ "mknodat", ACT_MKNOD, { 1 }, { 2 }, .number = 3 },
	{ "truncate", ACT_TRUNCATE, .paths = { 1 }, .number = 2 },
};

/* A chmod with a set-id bit always comes to the monitor, since a reload may add a writable share.
 */
static void add_shapes(struct monitor_plan *plan, struct filter_order *filter)
{
	struct call_rule *rules = plan->calls;

	for (const struct shape *each = shapes; each < shapes + COUNT(shapes); each++) {
		const int number = syscall_number(each->name);

		if (number < 0 || (each->act != ACT_CHMOD && !plan->guards_names))
			continue;
		rules[number].shape = (struct call_shape){ each->act != ACT_CHMOD || filter->modes,
							   (uint8_t)each->act,
							   { each->dirs[0], each->dirs[1] },
							   { each->paths[0], each->paths[1] },
							   each->flags,
							   each->number };
		if (each->act == ACT_CHMOD)
			filter->mode_argument[number] = each->number;
		else
			filter->passed.has[number] = false;
	}
}

/* A tool has one program, and gVisor starts the agent's by itself. */
static uint8_t program_place(const struct policy *policy, int number)
{
	if (!policy_number(policy, KEY_LOG_PROGRAMS) || policy->of_tool ||
	    policy_uses_gvisor(policy))
		return 0;
	return number == SYS_execve ? 1 : number == SYS_execveat ? 2 : 0;
}

int call_rules_compile(const struct access *access, struct monitor_plan *plan,
		       struct filter_order *filter, struct error *err)
{
	struct syscall_set of_init = { 0 }, quiet = { 0 };

	*filter = (struct filter_order){ access->listed, .modes = access_guards_modes(access),
					 .partings = !access->policy->of_tool };
	if (syscall_list_load(installed_read, "init", &of_init, err) < 0 ||
	    syscall_list_load(installed_read, "quiet", &quiet, err) < 0)
		return -1;
	for (int number = 0; number < SYSCALL_MAX; number++) {
		AUTO_FREE char *name = access->listed.has[number] ? NULL : syscall_name(number);
		const int lookup =
			policy_learns(access->policy) ? filter_path_argument(number) + 1 : 0;

		/* A call without a name stays forbidden: we cannot know what it does. */
		plan->calls[number] = (struct call_rule){
			(uint8_t)access_call(access, number),
			of_init.has[number],
			quiet.has[number] || !name,
			filter->partings && access->listed.has[number] &&
				(number == SYS_exit_group || number == SYS_close),
			(uint8_t)lookup,
			program_place(access->policy, number),
			{ 0 }
		};
		if (lookup || plan->calls[number].program || number == SYS_fallocate ||
		    (number == CALL_OPENAT2 && filter->modes))
			filter->passed.has[number] = false;
	}
	add_shapes(plan, filter);
	return 0;
}
