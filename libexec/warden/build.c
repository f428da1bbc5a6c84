/* The order in which a jail is built. */
#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/store/secret.h"
#include "lib/store/stopped.h"
#include "lib/sys/file.h"
#include "lib/sys/memfile.h"
#include "libexec/warden/filter.h"
#include "libexec/warden/root.h"

/* Nothing that is mounted from here on shows on the host, or outlives the jail. */
static int enter_staging(struct jail *jail, struct error *err)
{
	if (dir_ensure(STAGE_DIR, 0700, err) < 0)
		return -1;
	if ((jail->proc_self = open("/proc/self", O_PATH | O_CLOEXEC)) < 0)
		return fail_errno(err, "open /proc/self");
	jail->host_mounts = openat(jail->proc_self, "ns/mnt", O_RDONLY | O_CLOEXEC);
	if (jail->host_mounts < 0 || unshare(CLONE_NEWNS) < 0 ||
	    mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		return fail_errno(err, "make a mount namespace");
	return 0;
}

/* The init inherits the limit, and each command takes its own from that. */
static int allow_open_files(const struct jail *jail, struct error *err)
{
	const uint64_t wanted = jail_setting(jail, KEY_OPEN_FILES);
	const struct rlimit raised = { wanted, wanted };
	struct rlimit own;

	if (wanted == UNLIMITED ||
	    (getrlimit(RLIMIT_NOFILE, &own) == 0 && own.rlim_max >= wanted) ||
	    setrlimit(RLIMIT_NOFILE, &raised) == 0 || policy_may_lack(&jail->policy, LAYER_LIMITS))
		return 0;
	return fail_errno(err, "this host cannot give open_files = %" PRIu64, wanted);
}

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
		mac_process_label(jail_mac(jail), jail->record.base, policy_is_root(&jail->policy));
	const char *shell = policy_program(&jail->policy, KEY_SHELL);
	AUTO_FREE char *banner = xformat(
		"You are in a jail, under the profile %.60s. %s\n"
		"\"agentjail status\" shows what you may write and reach, and your limits.\n",
		policy_value(&jail->policy, KEY_PROFILE)->text,
		jail_setting(jail, KEY_WORKSPACE) == WORKSPACE_PERSISTENT
			? "Your home is kept; /tmp is not."
			: "Your home ends with it.");

	describe_ids(jail, plan);
	plan->open_files = jail_setting(jail, KEY_OPEN_FILES);
	plan->mac = jail_mac(jail);
	text_copy(plan->banner, sizeof(plan->banner), banner);
	if (jail_setting(jail, KEY_FORWARD_AGENT))
		plan->flags |= PLAN_FORWARD_AGENT;
	if (jail_tool(jail))
		plan->flags |= PLAN_TOOL;
	if (jail->host.landlock_abi)
		plan->flags |= PLAN_HAS_LANDLOCK;
	if (jail_setting(jail, KEY_SYSCALLS) == SYSCALLS_SINGLE)
		plan->flags |= PLAN_SINGLE;
	text_copy(plan->account, sizeof(plan->account), jail->account.name);
	text_copy(plan->label, sizeof(plan->label), label);
	if (!text_copy(plan->shell, sizeof(plan->shell), shell ? shell : ""))
		return fail(err, "the shell's path is longer than %zu bytes",
			    sizeof(plan->shell) - 1);
	return 0;
}

/* A memory file of strings, as environment_build() takes them. */
static int pack_variables(const struct policy *policy, struct error *err)
{
	static const enum key_id sources[] = { KEY_PASS_ENV, KEY_ENV, KEY_SECRET };
	AUTO_STRINGS struct strings all = { 0 };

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
	const struct access *access = &jail->access;
	struct filter_order order = { access->listed, .modes = access_guards_modes(access) };
	struct syscall_set heard = { 0 };

	deputation_list_calls(order.modes, access_guards_names(access), &heard,
			      order.mode_argument);
	heard.has[SYS_fallocate] = true;
	heard.has[SYS_openat2] = order.modes;
	for (int number = 0; number < SYSCALL_MAX; number++)
		if (heard.has[number] ||
		    (policy_learns(&jail->policy) && filter_path_argument(number) >= 0))
			order.passed.has[number] = false;
	if ((fds[PLAN_GUARD] = filter_compile_guard(err)) < 0 ||
	    (fds[PLAN_MODES] = filter_compile_modes(order.modes, err)) < 0)
		return -1;
	return fds[PLAN_FILTER] = filter_compile_list(&order, err);
}

static int send_plan(struct jail *jail, struct error *err)
{
	AUTO_MESSAGE struct message plan = {
		.type = MSG_PLAN,
		.fds = { -1, -1, -1, -1, -1, -1, -1 },
		.fd_count = PLAN_FDS,
	};
	int deputy[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, deputy) < 0)
		return fail_errno(err, "make a socket for the init");
	jail->calls.deputy = deputy[0];
	plan.fds[PLAN_DEPUTY] = deputy[1];
	if (describe_plan(jail, &plan.plan, err) < 0 ||
	    (plan.fds[PLAN_VARIABLES] = pack_variables(&jail->policy, err)) < 0 ||
	    root_stage(jail, &plan.fds[PLAN_ROOT], &plan.fds[PLAN_LANDLOCK], err) < 0 ||
	    compile_filters(jail, plan.fds, err) < 0)
		return -1;
	/* An init that has gone may have left its reason. */
	if (message_send(jail->control, &plan) < 0 && errno != EPIPE)
		return fail_errno(err, "write to the jail's init");
	return 0;
}

/* Once the init says that it has its own copy of the mounts, ours is free for other use. */
static int leave_staging(struct jail *jail, struct error *err)
{
	struct message copied;

	if (message_expect(jail->control, MSG_OK, "the jail's init", -1, &copied, err) < 0 ||
	    (jail->mounts = init_namespace(jail, "mnt", err)) < 0)
		return -1;

	const int built = vestibule_build(jail, err);
	return setns(jail->host_mounts, CLONE_NEWNS) < 0 ? fail_errno(err, "leave the vestibule")
							 : built;
}

static int assemble(struct jail *jail, struct error *err)
{
	if (covers_start(jail, err) < 0 || enter_staging(jail, err) < 0 ||
	    allow_open_files(jail, err) < 0 || init_start(jail, err) < 0 ||
	    (jail->host.systemd && cgroups_request(jail, err) < 0) ||
	    cgroups_verify(jail, err) < 0 || send_plan(jail, err) < 0)
		return -1;
	/* Meanwhile the init confines itself. */
	if (network_build(jail, err) < 0 || leave_staging(jail, err) < 0 ||
	    calls_await_init(jail, err) < 0 || covers_attach(jail, err) < 0)
		return -1;
	return watch_attach(jail, err);
}

/* An init that has failed takes its namespaces along, which is not the cause to report. */
static void ask_init_why(const struct jail *jail, struct error *err)
{
	struct pollfd said = { .fd = jail->control, .events = POLLIN };
	AUTO_MESSAGE struct message message = { 0 };

	siginfo_t end;
	int got = 1;

	while (poll(&said, 1, 0) == 1 && (got = message_receive(jail->control, &message)) > 0) {
		if (message.type == MSG_REFUSED)
			error_set(err, 0, "%s", message.text.text);
		message_close(&message);
	}
	if (got != 0 || jail->init_pid <= 0 ||
	    waitid(P_PID, (id_t)jail->init_pid, &end, WEXITED | WNOWAIT) < 0)
		return;
	/* One that has given its reason exits with 1. */
	if (end.si_code != CLD_EXITED || end.si_status != 1)
		error_set(err, 0, "the jail's init ended without an answer (%s %d)",
			  end.si_code == CLD_EXITED ? "status" : "signal", end.si_status);
}

int jail_build(struct jail *jail, struct error *err)
{
	struct helper keeper = HELPER_INIT;
	struct error ignored;

	if (state_begin(jail, "Start", &keeper, err) < 0)
		return -1;

	const int assembled = assemble(jail, err);
	if (assembled < 0)
		ask_init_why(jail, err);
	if (state_finish(jail, &keeper, assembled < 0 ? &ignored : err) < 0 || assembled < 0)
		return -1;

	/*
	 * Again, since under systemd there was no cgroup to freeze until just now, and since
	 * `disable` does not wait long for the registry's lock.
	 */
	struct account_record record;
	if (account_check(&jail->account, &record, err) < 0)
		return -1;
	return registry_check_stopped(jail->entry.account, err);
}
