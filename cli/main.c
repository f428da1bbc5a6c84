#include <sys/stat.h>

#include "cli/accounts/delegate.h"
#include "cli/common/command.h"
#include "cli/host/caller.h"
#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/base/layout.h"
#include "lib/base/report.h"
#include "lib/policy/variables.h"
#include "lib/store/account.h"
#include "lib/store/account_policy.h"
#include "lib/store/audit.h"
#include "lib/store/secret.h"
#include "lib/sys/file.h"
#include "lib/sys/presence.h"

extern const struct command_spec setup_command, check_command, show_command, doctor_command,
	verify_command, add_command, remove_command, run_command, list_command, kill_command,
	edit_command, key_command, disable_command, enable_command, freeze_command, thaw_command,
	requests_command, approve_command, deny_command, revoke_command, why_command, learn_command,
	log_command, metrics_command, snapshot_command, history_command, rollback_command,
	reset_command, reload_command, restart_command, base_command, grant_command, agents_command,
	report_command, project_command;

static int explain_status(const struct arguments *arguments, struct error *err)
{
	(void)arguments;
	return fail(err, "status works inside a jail; out here, try list, show NAME or doctor");
}

static const struct command_spec status_command = {
	.name = "status",
	.synopsis = "[--json]",
	.help = "Inside a jail, shows its limits and what it may read and write.\n",
	.options = TAKES(OPT_JSON),
	.run = explain_status,
};

/* An admin may pass an agent's secret to `run`. */
static void conceal_secrets_of(const char *name)
{
	AUTO_ACCOUNT struct account account = { 0 };
	AUTO_CONFIG struct config config = { 0 };
	AUTO_POLICY struct policy policy = { 0 };
	struct error ignored;

	if (account_load_policy(name, &account, &config, &policy, &ignored) < 0)
		return;
	for (size_t i = 0; i < policy.settings[KEY_SECRET].count; i++) {
		AUTO_FREE char *value = secret_file_read(
			secret_file(policy.settings[KEY_SECRET].values[i]), &ignored);

		if (value)
			conceal_secret(value);
	}
}

/* Filed under the agent that it names, if it names one. */
static void log_action(const struct arguments *arguments, char *const *argv, const char *problem)
{
	const char *account = arguments->option[OPT_AS], *admin = caller_name();
	json_t *words = json_array();
	struct account_record record;
	struct error ignored;

	for (size_t i = 0; !account && i < arguments->count && i < 2; i++)
		if (account_check_name(arguments->operands[i], &ignored) == 0 &&
		    account_record_read(arguments->operands[i], &record, &ignored) > 0)
			account = arguments->operands[i];
	if (account && !caller_sees(account))
		account = NULL;
	if (account)
		conceal_secrets_of(account);
	for (; *argv; argv++)
		json_array_append_new(words, json_text(*argv));
	audit("admin", account ? account : "", NULL,
	      conceal_fields(json_pack("{so so* so so}", "admin", json_text(admin), "owner",
				       caller_owner() ? json_true() : NULL, "words", words, "error",
				       problem ? json_text(problem) : json_null())),
	      NULL);
}

int main(int argc, char **argv)
{
	static const struct command_spec *const commands[] = {
		&setup_command,
		&edit_command,
		&reload_command,
		&check_command,
		&show_command,
		&doctor_command,
		&verify_command,
		&add_command,
		&remove_command,
		&key_command,
		&disable_command,
		&enable_command,
		&run_command,
		&project_command,
		&agents_command,
		&list_command,
		&kill_command,
		&restart_command,
		&freeze_command,
		&thaw_command,
		&requests_command,
		&approve_command,
		&deny_command,
		&grant_command,
		&revoke_command,
		&why_command,
		&learn_command,
		&log_command,
		&report_command,
		&metrics_command,
		&snapshot_command,
		&history_command,
		&rollback_command,
		&reset_command,
		&base_command,
		&status_command,
		NULL,
	};

	struct error err;

	/* A jail that shares the host's /usr finds this program there after an upgrade. */
	if (file_exists(STATUS_FILE))
		execv(INSIDE_COMMAND, argv);
	umask(022);
	if (caller_identify(&err) < 0) {
		report("%s", err.text);
		return EXIT_NO;
	}
	return command_main(&(struct program){ commands, "; \"agentjail --help\" lists them",
					       log_action, delegate_to_owner_program },
			    argc, argv);
}
