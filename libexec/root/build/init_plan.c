#include "libexec/root/build/init_plan.h"

#include <fcntl.h>
#include <poll.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/base/text.h"
#include "lib/proto/message.h"
#include "lib/store/bases.h"
#include "lib/store/secret.h"
#include "lib/sys/listener.h"
#include "lib/sys/mounts.h"
#include "lib/sys/strings_file.h"
#include "libexec/root/build/call_rules.h"
#include "libexec/root/build/credentials.h"
#include "libexec/root/build/root.h"

static void describe_ids(const struct jail *jail, struct plan *plan)
{
	plan->uid = idmap_inside_id(&jail->uids, 0);
	plan->gid = idmap_inside_id(&jail->gids, 0);
	plan->group_count = (uint32_t)jail->gids.count;
	for (size_t i = 0; i < jail->gids.count; i++)
		plan->groups[i] = idmap_inside_id(&jail->gids, i);
	plan->capabilities = policy_capabilities(&jail->policy);
}

static int describe_plan(const struct jail *jail, struct plan *plan, struct error *err)
{
	AUTO_FREE char *label =
		mac_process_label(jail_mac(jail), jail->record.base, policy_domain(&jail->policy));
	const char *shell = policy_program(&jail->policy, KEY_SHELL);
	AUTO_FREE char *banner = xformat(
		"You are in a jail, under the profile %.60s. %s\n"
		"\"agentjail status\" shows what you may write and reach, and your limits.\n",
		policy_value(&jail->policy, KEY_PROFILE)->text,
		jail_setting(jail, KEY_WORKSPACE) == WORKSPACE_PERSISTENT
			? "Your home is kept; /tmp ends with the jail."
			: "Your home ends with it.");

	describe_ids(jail, plan);
	plan->open_files = jail_setting(jail, KEY_OPEN_FILES);
	plan->mac = jail_mac(jail);
	text_copy(plan->banner, sizeof(plan->banner), banner);
	if (jail_setting(jail, KEY_FORWARD_AGENT))
		plan->flags |= PLAN_FORWARD_AGENT;
	if (jail_setting(jail, KEY_USER) == USER_SUDO)
		plan->flags |= PLAN_SUDO;
	if (jail_tool(jail))
		plan->flags |= PLAN_TOOL;
	if (policy_nests(&jail->policy))
		plan->flags |= PLAN_NESTING;
	if (policy_uses_gvisor(&jail->policy))
		plan->flags |= PLAN_GVISOR;
	if (jail->host.landlock_abi >= (policy_nests(&jail->policy) ? LANDLOCK_HAS_SCOPES : 1))
		plan->flags |=
			PLAN_HAS_LANDLOCK |
			(jail->host.landlock_abi >= LANDLOCK_HAS_LOGS ? PLAN_LANDLOCK_LOGS : 0);
	if (jail_setting(jail, KEY_SYSCALLS) == SYSCALLS_SINGLE)
		plan->flags |= PLAN_SINGLE;
	text_copy(plan->account, sizeof(plan->account), jail->account.name);
	text_copy(plan->label, sizeof(plan->label), label);
	if (!text_copy(plan->shell, sizeof(plan->shell), shell ? shell : ""))
		return fail(err, "the shell's path is longer than %zu bytes",
			    sizeof(plan->shell) - 1);
	return 0;
}

static int add_image_variables(const struct policy *policy, struct strings *all, struct error *err)
{
	AUTO_FREE char *name = base_name(policy_base(policy));
	AUTO_JSON json_t *record = name ? base_read_record(name, err) : NULL;
	const json_t *variable;
	size_t index;

	json_array_foreach(json_object_get(record, "env"), index, variable)
		strings_add(all, json_is_string(variable) ? json_string_value(variable) : "");
	return name && !record ? -1 : 0;
}

/* A memory file of strings, as environment_build() takes them. */
static int pack_variables(const struct jail *jail, struct error *err)
{
	const struct policy *policy = &jail->policy;
	static const enum key_id sources[] = { KEY_PASS_ENV, KEY_ENV, KEY_SECRET };
	AUTO_STRINGS struct strings all = { 0 };

	if (add_image_variables(policy, &all, err) < 0)
		return -1;
	credentials_add_variables(jail, &all);
	for (const enum key_id *id = sources; id < sources + COUNT(sources); id++) {
		for (size_t i = 0; i < policy->settings[*id].count; i++) {
			const struct value *value = policy->settings[*id].values[i];
			char *text =
				*id == KEY_SECRET ? secret_read(value, err) : xstrdup(value->text);

			if (!text)
				return fail_at(err, &value->origin);
			if (*id == KEY_SECRET)
				conceal_secret(strchr(text, '=') + 1);
			strings_take(&all, text);
		}
	}

	const int fd = strings_pack(&all);
	return fd < 0 ? fail_errno(err, "pack the variables") : fd;
}

static int compile_filters(const struct jail *jail, int *fds, struct error *err)
{
	struct filter_order order;

	jail->plan->guards_names = access_guards_names(&jail->access);
	if (call_rules_compile(&jail->access, jail->plan, &order, err) < 0 ||
	    (fds[PLAN_GUARD] = filter_compile_guard(policy_nests(&jail->policy), err)) < 0 ||
	    (fds[PLAN_MODES] = filter_compile_modes(order.modes, err)) < 0)
		return -1;
	return fds[PLAN_FILTER] = filter_compile_list(&order, err);
}

int init_send_plan(struct jail *jail, struct error *err)
{
	AUTO_MESSAGE struct message plan = { .type = MSG_PLAN, .fd_count = PLAN_FDS };

	memset(plan.fds, -1, sizeof(plan.fds));
	if ((jail->fds[FD_DEPUTY] = socket_pair(&plan.fds[PLAN_DEPUTY])) < 0 ||
	    (jail->warden_fds[WARDEN_INIT] = socket_pair(&plan.fds[PLAN_WARDEN])) < 0)
		return fail_errno(err, "make a socket for the init");
	if (describe_plan(jail, &plan.plan, err) < 0 ||
	    (plan.fds[PLAN_VARIABLES] = pack_variables(jail, err)) < 0 ||
	    root_stage(jail, &plan.fds[PLAN_ROOT], &plan.fds[PLAN_LANDLOCK], err) < 0 ||
	    compile_filters(jail, plan.fds, err) < 0)
		return -1;
	/* If the init has exited, its error may still be there to read. */
	if (message_send(jail->fds[FD_INIT], &plan) < 0 && errno != EPIPE)
		return fail_errno(err, "write to the jail's init");
	return 0;
}

int init_send_settings(const struct jail *jail, struct error *err)
{
	AUTO_MESSAGE struct message plan = { .type = MSG_SETTINGS, .fds = { -1 }, .fd_count = 1 };

	if (describe_plan(jail, &plan.plan, err) < 0 ||
	    (plan.fds[0] = pack_variables(jail, err)) < 0)
		return -1;
	return message_send(jail->fds[FD_INIT], &plan) < 0
		       ? fail_errno(err, "write to the jail's init")
		       : 0;
}

/* The init's last steps may need calls that the jail's list lacks. */
static void answer_init(const struct jail *jail)
{
	const int listener = jail->fds[FD_CALLS];
	struct seccomp_notif call;

	if (!listener_receive(listener, &call))
		return;
	if ((unsigned)call.data.nr < SYSCALL_MAX && jail->plan->calls[call.data.nr].of_init &&
	    listener_runs_from(&call, jail->plan->init_mount))
		listener_continue(listener, call.id);
	else
		listener_answer(listener, call.id, ENOSYS);
}

int init_await(struct jail *jail, struct error *err)
{
	struct pollfd sources[] = { { jail->fds[FD_INIT], POLLIN, 0 },
				    { jail->fds[FD_DEPUTY], POLLIN, 0 } };
	AUTO_MESSAGE struct message message = { 0 };
	struct statx program;

	if (statx(jail->program, "", AT_EMPTY_PATH, STATX_MNT_ID, &program) < 0)
		return fail_errno(err, "look at the init's program");
	jail->plan->init_mount = program.stx_mnt_id;
	/* An init that fails says why on its own socket. */
	if (poll(sources, COUNT(sources), -1) < 0)
		return fail_errno(err, "wait for the jail's init");
	if (message_expect(sources[sources[1].revents ? 1 : 0].fd, MSG_LISTENER, "the jail's init",
			   -1, &message, err) < 0)
		return -1;
	jail->fds[FD_CALLS] = take_fd(&message.fds[0]);
	sources[1].fd = jail->fds[FD_CALLS];
	while (poll(sources, COUNT(sources), -1) > 0 && !sources[0].revents)
		answer_init(jail);
	if (message_expect(jail->fds[FD_INIT], MSG_OK, "the jail's init", -1, &message, err) < 0)
		return -1;
	/* Make the init's mount noexec, so that no other process can pass for the init. */
	if (mount_restrict(jail->program, MOUNT_ATTR_NOEXEC) < 0)
		return fail_errno(err, "take over the jail's system calls");
	return 0;
}
