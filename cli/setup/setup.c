#include <grp.h>
#include <stdio.h>

#include "cli/common/command.h"
#include "cli/config/review.h"
#include "cli/host/admission.h"
#include "cli/host/agents.h"
#include "cli/host/jails.h"
#include "cli/host/mac.h"
#include "cli/host/pam_stack.h"
#include "cli/host/sshd.h"
#include "cli/host/sudo_rule.h"
#include "cli/setup/storage.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/quantity.h"
#include "lib/base/quantity_parse.h"
#include "lib/sys/file.h"
#include "lib/sys/spawn.h"

#define LEAST_STORAGE (32 * MIB)

static int prepare(struct error *err)
{
	static const struct {
		const char *path;
		mode_t mode;
	} dirs[] = {
		{ ACCOUNTS_DIR, 0700 }, { HOMES_DIR, 0700 }, { WORK_DIR, 0700 },
		{ LOG_DIR, 0700 },	{ RUN_DIR, 0700 },   { CONFIG_DIR, 0755 },
	};

	if (installation_check(err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(dirs); i++)
		if (dir_ensure(dirs[i].path, dirs[i].mode, err) < 0)
			return -1;
	return getgrnam(AGENT_GROUP)
		       ? 0
		       : spawn_run(ARGV("groupadd", "--system", AGENT_GROUP), NULL, err);
}

static int reload(struct error *err)
{
	const int running = sshd_reload(err);

	if (running >= 0)
		puts(running ? "Reloaded sshd" : "Found no running sshd to reload");
	return running;
}

/* Tries sshd's real account stack on a person, before and after. */
static int change_pam(struct changes *changes, struct error *err)
{
	const char *caller = getenv("SUDO_USER");
	const char *person = caller && is_a_person(caller) ? caller : "root";
	const bool admitted = admission_try(person, "localhost", err) == 0;

	if (pam_stacks_change(changes, true, err) < 0)
		return -1;
	if (admitted && admission_try(person, "localhost", err) < 0)
		return fail_within(
			err, "nothing was changed, since our PAM lines would lock %s out", person);
	return 0;
}

/* sshd is told to admit agents last, when all that jails them is in place. */
static int install(struct changes *changes, struct error *err)
{
	struct host host;

	host_probe(&host);
	if (prepare(err) < 0 || mac_load(changes, &host, err) < 0 || change_pam(changes, err) < 0 ||
	    sshd_change(changes, true, err) < 0 ||
	    change_file(changes, UNDONE_FILE, NULL, err) < 0 ||
	    (chmod(HOMES_DIR, 0755) < 0 && fail_errno(err, "open up %s", HOMES_DIR))) {
		changes_revert(changes);
		return -1;
	}
	if (changes_print(changes) + sudo_rule_follow() == 0)
		puts("Nothing to change");
	return reload(err);
}

/*
 * A connection made before the reload still has sshd's old settings. If it has loaded our module,
 * the marker makes the builder refuse it. If it has not, sshd can no longer read its keys.
 */
static int undo(struct changes *changes, struct error *err)
{
	if (sshd_change(changes, false, err) < 0 || reload(err) < 0) {
		changes_revert(changes);
		return -1;
	}

	const bool done = change_file(changes, UNDONE_FILE,
				      "\"agentjail setup\" removes this file.\n", err) == 0 &&
			  (chmod(HOMES_DIR, 0700) == 0 || errno == ENOENT ||
			   !fail_errno(err, "close %s", HOMES_DIR)) &&
			  jails_end(NULL, NULL, err) >= 0 &&
			  pam_stacks_change(changes, false, err) == 0;
	changes_print(changes);
	sudo_rule_follow();
	if (!done)
		return fail_within(err, "agents are denied in sshd, but the rest is unfinished");
	puts("Agents are denied in sshd. Their accounts and workspaces are kept.");
	return 0;
}

static int setup(const struct arguments *arguments, struct error *err)
{
	__attribute__((cleanup(changes_free))) struct changes changes = { 0 };
	const char *storage = arguments->option[OPT_STORAGE];
	uint64_t size = 0;

	if (storage && arguments->option[OPT_UNDO])
		return usage_error(arguments->command, "--undo and --storage do not go together");
	if (storage && (parse_size(storage, &size, err) < 0 ||
			(size < LEAST_STORAGE && fail(err, "the storage needs at least 32M"))))
		return usage_error(arguments->command, err->text);

	AUTO_CLOSE int lock = changes_begin(err);
	if (lock < 0)
		return -1;
	if (arguments->option[OPT_UNDO])
		return undo(&changes, err);
	if (install(&changes, err) < 0 || (storage && storage_create(size, err) < 0))
		return -1;
	(void)fflush(stdout);
	review_prospects(NULL);
	return EXIT_YES;
}

const struct command_spec setup_command = {
	.name = "setup",
	.synopsis = "[--storage SIZE | --undo]",
	.summary = "Hook agentjail into PAM and sshd",
	.help = "Adds our lines to sshd's PAM stack, writes a drop-in for sshd, loads the AppArmor "
		"or\n"
		"SELinux policy, and reloads sshd. If sshd rejects the result, every file is put "
		"back.\n"
		"People's logins do not change. It is safe to run again.\n\n"
		"  --storage SIZE  Also move all workspaces to a filesystem image of that size, so "
		"that\n"
		"                  `disk` can be enforced on a host without project quotas.\n"
		"  --undo          Deny agents in sshd, end their jails, and take the PAM lines "
		"out.\n",
	.options = TAKES(OPT_UNDO) | TAKES(OPT_STORAGE),
	.needs_root = true,
	.logged = true,
	.run = setup,
};
