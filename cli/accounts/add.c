#include <pwd.h>
#include <stdio.h>

#include "cli/accounts/adopt.h"
#include "cli/accounts/keys.h"
#include "cli/accounts/ownership.h"
#include "cli/common/command.h"
#include "cli/config/review.h"
#include "cli/host/agent_data.h"
#include "cli/host/agent_drop_in.h"
#include "cli/host/agent_jobs.h"
#include "cli/host/agents.h"
#include "cli/host/caller.h"
#include "cli/host/jails.h"
#include "cli/host/mac.h"
#include "cli/host/pam_stack.h"
#include "cli/host/ranges.h"
#include "cli/setup/doctor_agent.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/idmap.h"
#include "lib/base/layout.h"
#include "lib/base/letters.h"
#include "lib/base/report.h"
#include "lib/base/text.h"
#include "lib/store/config_files.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/file_replace.h"
#include "lib/sys/presence.h"
#include "lib/sys/spawn.h"
#include "lib/sys/timestamp.h"

#define FILES_SPARED 8

static int check_profile(const char *name, const char *profile, struct error *err)
{
	AUTO_CONFIG struct config config = { 0 };
	AUTO_FREE char *wanted = text_lower(profile);
	AUTO_FREE char *path = agent_config_file(name);
	AUTO_FREE char *now = file_read(AT_FDCWD, path);
	AUTO_FREE char *choice = profile_choice(name, profile);

	if (now && !text_equal(now, choice))
		return fail(err, "%s exists; choose the profile there, and leave out --profile",
			    path);
	return config_load(&config, err) < 0 ? -1 : config_check_profile(&config, wanted, err);
}

/* `remove` deletes an agent's drop-in, so one that exists was written for this new agent. */
static unsigned leftovers(bool recorded, const struct account_record *record)
{
	return recorded && !record->removed ? WITH_CONFIG : 0;
}

/* An earlier agent of that name leaves the new one nothing, not even its uid. */
static int clear_name(const char *name, struct error *err)
{
	const struct passwd *entry = getpwnam(name);
	const uid_t uid = entry ? entry->pw_uid : 0;
	struct account_record record;
	const int recorded = account_record_read(name, &record, err);

	if (recorded < 0)
		return -1;
	if (entry && !(recorded && record.removed && record.uid == uid && !is_a_person(name)))
		return fail(err, "the account %s already exists; --adopt takes one over", name);

	const int local = entry ? agent_is_local(name, err) : 1;
	if (local <= 0)
		return local < 0 ? -1 : fail(err, "%s is a directory's account; use --adopt", name);
	if (jails_end(name, NULL, err) < 0 ||
	    agent_set_aside(name, leftovers(recorded, &record), err) < 0)
		return -1;
	return agent_delete_account(name, err);
}

/* An old useradd insists on giving out subordinate ids. So it gets the range that is due. */
static int create_user(const char *name, struct ledger ledger, struct error *err)
{
	const uid_t after = ledger.last_uid;
	const bool plain = !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-")];
	AUTO_STRINGS struct strings argv = { 0 };

	uint32_t base;

	if (range_take(&ledger, name, &base, err) < 0)
		return -1;
	/* The password "*" matches nothing, yet unlike "!" does not lock out keys. */
	text_split("useradd --no-create-home --no-log-init --user-group --groups " AGENT_GROUP
		   " --password * --comment agentjail",
		   " ", &argv);
	for (const char *kind = "UG"; *kind; kind++) {
		strings_take(&argv, xformat("--key=SUB_%cID_MIN=%u", *kind, base));
		strings_take(&argv, xformat("--key=SUB_%cID_MAX=%u", *kind, base + RANGE_SIZE));
		strings_take(&argv, xformat("--key=SUB_%cID_COUNT=%u", *kind, RANGE_SIZE));
	}
	strings_add(&argv, "--shell=" JAILSH_PATH);
	strings_take(&argv, xformat("--home-dir=%s/%s", HOMES_DIR, name));
	if (after) {
		strings_take(&argv, xformat("--key=UID_MIN=%u", after + 1));
		strings_take(&argv, xformat("--key=GID_MIN=%u", after + 1));
	}
	if (!plain)
		strings_add(&argv, "--badname");
	strings_add(&argv, name);
	return spawn_run((const char *const *)argv.item, NULL, err);
}

static int make_workspace(const struct account *account, struct error *err)
{
	AUTO_FREE char *path = agent_workspace(account->name);

	/* An adopted account's home is there already. */
	if (!file_exists(path) && agent_make_workspace(account, path, err) < 0)
		return -1;
	return mac_label_workspace(path, err);
}

static int write_drop_in(const char *name, const char *text, struct error *err)
{
	AUTO_FREE char *path = agent_config_file(name);
	AUTO_STRINGS struct strings names = { 0 };

	/* With one too many, no agent could log in. */
	if (dir_list(AT_FDCWD, CONFIG_DIR, &names) == 0 &&
	    names.count >= CONFIG_FILES_MAX - FILES_SPARED)
		return fail(err, "%s has nearly %d files; an admin can join some", CONFIG_DIR,
			    CONFIG_FILES_MAX);
	return file_replace(path, text, 0644, err);
}

static int make_home(const char *name, const char *authorized, struct error *err)
{
	AUTO_FREE char *home = agent_home(name);
	AUTO_FREE char *ssh = xformat("%s/.ssh", home);
	AUTO_FREE char *file = agent_keys_file(name);

	if (dir_ensure(home, 0755, err) < 0 || dir_ensure(ssh, 0755, err) < 0 ||
	    file_replace(file, authorized, 0644, err) < 0)
		return -1;
	return mac_relabel(home, err);
}

/* The record comes last: until then nobody can log in. */
static int furnish(const char *name, const char *authorized, const char *drop_in, bool made,
		   struct ledger *ledger, struct error *err)
{
	AUTO_ACCOUNT struct account account = { 0 };
	struct account_record record = { .added_by = caller_owner() ? caller_owner()->uid : 0 };

	if (account_lookup_agent(name, &account, err) < 0 ||
	    range_take(ledger, name, &record.base, err) < 0)
		return -1;
	record.uid = account.uid;
	if (made)
		ledger->last_uid = account.uid;
	if (ledger_write(ledger, err) < 0 || range_reserve(name, record.base, err) < 0 ||
	    agent_mask_manager(account.uid, true, err) < 0 || make_workspace(&account, err) < 0 ||
	    (drop_in && write_drop_in(name, drop_in, err) < 0) ||
	    make_home(name, authorized, err) < 0)
		return -1;

	AUTO_JSON json_t *now = json_time();
	text_copy(record.added, sizeof(record.added), json_string_value(now));
	return account_record_write(name, &record, err);
}

static int create(const char *name, const char *authorized, const char *drop_in,
		  struct ledger *ledger, struct error *err)
{
	struct error later;

	if (clear_name(name, err) < 0 || create_user(name, *ledger, err) < 0)
		return -1;
	if (furnish(name, authorized, drop_in, true, ledger, err) == 0)
		return 0;
	if (agent_delete_data(name, drop_in ? WITH_CONFIG : 0, &later) < 0 ||
	    agent_delete_account(name, &later) < 0)
		report("%s is half made (%s); run: agentjail remove --purge %s", name, later.text,
		       name);
	return -1;
}

/* Nothing is taken back after a failure, since the workspace holds the account's files. */
static int take_over(const char *name, const char *authorized, const char *drop_in,
		     struct ledger *ledger, struct error *err)
{
	AUTO_ACCOUNT struct account account = { 0 };
	struct account_record record;
	const int recorded = account_record_read(name, &record, err);

	if (recorded < 0 || account_lookup(name, &account, err) < 0)
		return -1;
	if (recorded && !record.removed && record.uid == account.uid && !is_a_person(name))
		return fail(err, "%s is an agent already", name);
	const int local = agent_is_local(name, err);
	if (local < 0 || adopt_check(&account, local, err) < 0)
		return -1;
	if (recorded && record.removed && local &&
	    spawn_run(ARGV("usermod", "--expiredate", "", "--", name), NULL, err) < 0)
		return -1;
	/* What an earlier agent of that name had is not this one's. */
	if (recorded && (jails_end(name, NULL, err) < 0 ||
			 agent_set_aside(name, leftovers(recorded, &record), err) < 0 ||
			 agent_delete_record(name, err) < 0))
		return -1;
	if (adopt(&account, local, err) < 0 ||
	    furnish(name, authorized, drop_in, false, ledger, err) < 0)
		return fail_within(err, "%s cannot log in until you mend this and adopt it again",
				   name);
	return 0;
}

static int add(const struct arguments *arguments, struct error *err)
{
	const char *name = arguments->operands[0], *profile = arguments->option[OPT_PROFILE];
	const char *source = arguments->option[OPT_KEY];
	const bool adopting = arguments->option[OPT_ADOPT];
	struct ledger ledger;

	if (!source && !adopting)
		return usage_error(arguments->command, "--key is missing");
	if (account_check_name(name, err) < 0)
		return usage_error(arguments->command, err->text);
	/* An account that sshd admits without our PAM lines could forward into the host. */
	if (pam_stacks_check(err) < 0 ||
	    (profile && !caller_owner() && check_profile(name, profile, err) < 0))
		return -1;

	AUTO_FREE char *authorized = source ? keys_read(source, err) : xstrdup("");
	AUTO_CLOSE int lock = authorized && keys_check_accepted(authorized, name, err) == 0
				      ? changes_begin(err)
				      : -1;
	if (lock < 0)
		return -1;

	AUTO_FREE char *drop_in = caller_owner()
					  ? ownership_claim(caller_owner(), name, profile, err)
				  : profile ? profile_choice(name, profile)
					    : NULL;
	if ((caller_owner() && !drop_in) || ledger_read(&ledger, err) < 0 ||
	    (adopting ? take_over : create)(name, authorized, drop_in, &ledger, err) < 0)
		return -1;
	printf("Added %s. %sFor a shell in its jail, run: agentjail run --as %s\n", name,
	       authorized[0] ? "It can log in by SSH. " : "", name);
	if (!caller_owner())
		printf("Its workspace is %s/%s\n", WORK_DIR, name);
	(void)fflush(stdout);
	if (review_prospects(name) && examine_login(name, err) < 0)
		report("%s cannot log in yet: %s", name, err->text);
	return EXIT_YES;
}

const struct command_spec add_command = {
	.name = "add",
	.synopsis = "NAME --key FILE [--profile PROFILE] [--adopt]",
	.summary = "Make an account for an agent",
	.help = "Makes an account whose every login is jailed, with an empty workspace.\n\n"
		"  --key FILE         Public keys, one a line as in authorized_keys. \"-\" reads "
		"stdin,\n"
		"                     and \"none\" leaves the keys for later.\n"
		"  --profile PROFILE  dev (the default), debug, strict, single, sealed, or your "
		"own.\n"
		"                     For an owner, it chooses among those of her groups.\n"
		"  --adopt            Take over an account that exists. Its processes end, its "
		"jobs are set\n"
		"                     aside, and its home becomes the workspace. Its old keys stop "
		"working.\n"
		"                     Leave out --key if sshd gets its keys from elsewhere.\n",
	.options = TAKES(OPT_KEY) | TAKES(OPT_PROFILE) | TAKES(OPT_ADOPT),
	.least = 1,
	.most = 1,
	.needs_root = true,
	.logged = true,
	.run = add,
};
