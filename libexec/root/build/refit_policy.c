#include "libexec/root/build/refit_policy.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/policy/keys.h"
#include "lib/proto/message.h"
#include "lib/proto/policy_copy.h"
#include "lib/store/fingerprint.h"
#include "lib/store/hidden.h"
#include "lib/sys/file.h"
#include "lib/sys/installed.h"
#include "lib/sys/mount_new.h"
#include "lib/sys/mounts.h"
#include "lib/sys/strings_file.h"
#include "libexec/root/build/call_rules.h"
#include "libexec/root/build/credentials.h"
#include "libexec/root/build/init_plan.h"
#include "libexec/root/build/monitor.h"
#include "libexec/root/build/network.h"
#include "libexec/root/build/root.h"
#include "libexec/root/build/root_shares.h"
#include "libexec/root/build/vestibule.h"
#include "libexec/root/build/warden.h"

static bool must_keep(const struct jail *jail, enum key_id id)
{
	const char *provision = id == KEY_TOOLS	   ? FOR_TOOL_RUNS
				: id == KEY_NOTIFY ? FOR_NOTIFY
				: id == KEY_MODE   ? FOR_LEARNING
						   : NULL;

	return keys[id].fixed || (provision && !record_has_provision(jail->listing, provision));
}

json_t *policy_take(struct refit *refit, int file, struct error *err)
{
	struct jail *jail = refit->jail;
	const struct access *wanted = policy_copy_open(file, err);

	if (!wanted)
		return NULL;
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		jail->policy.settings[id] =
			(must_keep(jail, id) ? refit->before : wanted)->policy->settings[id];
	jail->access = (struct access){ 0 };
	if (access_open(&jail->access, &jail->policy, jail->account.name, installed_read, err) < 0)
		return NULL;
	for (size_t i = 0; i < wanted->hidden.count; i++) {
		AUTO_FREE char *inside = hidden_resolve(refit->stage.root.top, &jail->access,
							wanted->hidden.item[i], err);

		if (!inside || hidden_add(&jail->access, wanted->hidden.item[i], err) < 0 ||
		    hidden_add(&jail->access, inside, err) < 0)
			return NULL;
	}
	if (access_guards_names(&jail->access) && !jail->plan->guards_names)
		refit_note_unfit(refit, FOR_COVERED_NAMES, "");

	json_t *marks = json_loads(policy_copy_note(), 0, NULL);
	if (!marks)
		fail(err, "the new policy has no fingerprint");
	return marks;
}

static bool has_changed(const struct refit *refit, enum key_id id)
{
	return jail_setting(refit->jail, id) != policy_number(refit->before->policy, id);
}

/* The warden masks each secret that the jail has ever had. */
static int add_secrets(const struct jail *jail)
{
	AUTO_STRINGS struct strings known = { 0 };
	const struct strings *now = concealed();

	if (strings_read(jail->fds[FD_SECRETS], 0, &known) < 0 ||
	    lseek(jail->fds[FD_SECRETS], 0, SEEK_END) < 0)
		return -1;
	for (size_t i = 0; i < now->count; i++)
		if (!text_among(now->item[i], (const char *const *)known.item, known.count) &&
		    strings_write(jail->fds[FD_SECRETS], (char *const[]){ now->item[i], NULL }) < 0)
			return -1;
	return 0;
}

static int tell_warden(struct jail *jail, struct error *err)
{
	jail->fds[FD_POLICY] =
		policy_copy_pack(&jail->access, jail->account.name, installed_read, NULL, err);
	if (jail->fds[FD_POLICY] < 0)
		return -1;

	AUTO_CLOSE int copy = reopen_read_only(jail->fds[FD_POLICY]);
	if (copy < 0 || add_secrets(jail) < 0 ||
	    message_send(jail->fds[FD_NOTICES],
			 &(struct message){ .type = MSG_POLICY, .fds = { copy } }) < 0)
		return fail_errno(err, "give the warden the policy");
	return 0;
}

static int resize_scratch(struct refit *refit, struct error *err)
{
	AUTO_FREE char *options = scratch_size_options(refit->jail);

	(void)err;
	/* The kernel refuses a size below what is in use. */
	if (mount_reconfigure(refit->stage.root.top, options) < 0)
		refit_note_unfit(refit, keys[KEY_SCRATCH].name, "");
	return 0;
}

static int limit_workspace(struct refit *refit, struct error *err)
{
	if (!has_changed(refit, KEY_DISK) ||
	    jail_setting(refit->jail, KEY_WORKSPACE) != WORKSPACE_PERSISTENT)
		return 0;

	AUTO_CLOSE int workspace = workspace_open(refit->jail, err);
	return workspace < 0 ? -1 : 0;
}

static int limit_output(struct refit *refit, struct error *err)
{
	return has_changed(refit, KEY_MAX_OUTPUT) ? vestibule_limit_output(refit->jail, err) : 0;
}

static int give_variables(struct refit *refit, struct error *err)
{
	const uint64_t wanted = jail_setting(refit->jail, KEY_OPEN_FILES);
	struct rlimit most;

	if (wanted != UNLIMITED && getrlimit(RLIMIT_NOFILE, &most) == 0 && wanted > most.rlim_max)
		refit_note_unfit(refit, keys[KEY_OPEN_FILES].name, "");
	return init_send_settings(refit->jail, err);
}

static int plan_network(struct refit *refit, struct error *err)
{
	return network_plan_broker(refit->jail, err);
}

static int map_ceilings(struct refit *refit, struct error *err)
{
	return ceilings_map_ids(refit->jail, err);
}

static int write_status(struct refit *refit, struct error *err)
{
	return stage_status(&refit->stage, err);
}

int policy_apply(struct refit *refit, struct error *err)
{
	/* If one of these fails, the others still take effect. */
	static int (*const parts[])(struct refit *, struct error *) = {
		give_variables, plan_network, resize_scratch, limit_workspace,
		limit_output,	map_ceilings, write_status,
	};
	struct filter_order unused;

	credentials_choose(refit->jail);

	for (size_t i = 0; i < COUNT(parts); i++)
		if (parts[i](refit, err) < 0)
			refit_note_problem(refit, err);
	if (credentials_hand_on(refit->jail, err) < 0 ||
	    monitor_describe_policy(refit->jail, err) < 0 ||
	    call_rules_compile(&refit->jail->access, refit->jail->plan, &unused, err) < 0)
		return -1;
	return tell_warden(refit->jail, err);
}
