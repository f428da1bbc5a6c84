#include <pwd.h>
#include <stdio.h>
#include <sys/statvfs.h>

#include "cli/common/command.h"
#include "cli/host/agent_data.h"
#include "cli/host/agents.h"
#include "cli/host/caller.h"
#include "cli/host/changes.h"
#include "cli/host/jails.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/quantity.h"
#include "lib/base/report.h"
#include "lib/base/text.h"
#include "lib/store/config_files.h"
#include "lib/store/owner.h"
#include "lib/sys/spawn.h"

/* We do not edit the admin's files, but a later account of that name would get what they say. */
static void mention_sections(const char *name)
{
	AUTO_CONFIG struct config config = { 0 };
	struct error ignored;
	size_t count;

	if (config_load(&config, &ignored) < 0)
		return;

	const struct section *sections = config_find(&config, SECTION_ACCOUNT, name, &count);
	for (size_t i = 0; i < count; i++)
		report("%s:%u: take [account %s] out, or a later %s gets it",
		       sections[i].origin.file, sections[i].origin.line, name, name);
}

/* A removed agent is its adder's alone, which it must not become again once it was passed on. */
static bool adder_still_owns(const char *name, const struct account_record *record)
{
	AUTO_CONFIG struct config config = { 0 };
	AUTO_ACCOUNT struct account adder = { 0 };
	const struct passwd *entry = getpwuid(record->added_by);
	AUTO_FREE char *person = xstrdup(entry ? entry->pw_name : "");
	struct error ignored;

	return owner_lookup(person, &adder, &ignored) == 0 && config_load(&config, &ignored) == 0 &&
	       owner_has(&config, &adder, name);
}

static int stop_logins(const char *name, struct error *err)
{
	AUTO_ACCOUNT struct account account = { 0 };
	struct account_record record;
	const int recorded = account_record_read(name, &record, err);
	const struct passwd *entry = getpwnam(name);
	const bool exists = entry != NULL;

	if (recorded < 0)
		return -1;
	/* Whatever is asked, a person's account is never touched, even one that got the old uid. */
	if ((!(recorded && (!exists || entry->pw_uid == record.uid)) || is_a_person(name)) &&
	    (account_lookup_agent(name, &account, err) < 0 ||
	     (!text_equal(account.shell, JAILSH_PATH) &&
	      fail(err, "%s was not made by \"agentjail add\"", name))))
		return -1;
	if (recorded && record.added_by && !record.removed && !adder_still_owns(name, &record))
		record.added_by = 0;
	record.removed = true;
	return recorded ? account_record_write(name, &record, err) : 0;
}

/* Our record refuses the agent already. This is for all else on the host that goes by shadow. */
static int lock_account(const char *name, struct error *err)
{
	const int local = agent_is_local(name, err);

	return local <= 0 ? local
			  : spawn_run(ARGV("usermod", "--lock", "--expiredate", "1", "--", name),
				      NULL, err);
}

static bool is_full(const char *path)
{
	struct statvfs space;

	return statvfs(path, &space) == 0 &&
	       (space.f_bavail * space.f_frsize < MIB || (space.f_files && !space.f_favail));
}

/* The data goes first, which makes room on a full disk. */
static int purge_agent(const char *name, struct error *err)
{
	struct error later;

	if (agent_delete_data(name, WITH_CONFIG | WITH_EARLIER, err) == 0)
		return agent_delete_account(name, err);
	lock_account(name, &later);
	return -1;
}

static int set_agent_aside(const char *name, struct error *err)
{
	if (lock_account(name, err) == 0 && agent_set_aside(name, WITH_CONFIG, err) == 0)
		return 0;
	if (!is_full("/etc") && !is_full(WORK_DIR))
		return -1;
	report("the disk is full, so the data of %s stays in %s, which only root can enter; run "
	       "this "
	       "again once there is room",
	       name, WORK_DIR);
	return 0;
}

static int remove_agent(const struct arguments *arguments, struct error *err)
{
	const char *name = arguments->operands[0];
	const bool purge = arguments->option[OPT_PURGE];

	if (account_check_name(name, err) < 0)
		return usage_error(arguments->command, err->text);

	__attribute__((unused)) AUTO_CLOSE int lock = changes_begin_urgently();
	if (!caller_sees(name))
		return fail(err, "there is no agent %s", name);
	caller_keep_seeing(name);
	if (stop_logins(name, err) < 0 || jails_end(name, NULL, err) < 0 ||
	    (purge ? purge_agent : set_agent_aside)(name, err) < 0)
		return -1;
	printf(purge ? "Deleted %s and its data\n" : "Locked %s\n", name);
	(void)fflush(stdout);
	mention_sections(name);
	return EXIT_YES;
}

const struct command_spec remove_command = {
	.name = "remove",
	.synopsis = "NAME [--purge]",
	.summary = "Lock an agent's account and set its data aside",
	.help = "Locks the account, ends its jails, and moves its workspace and keys to a "
		"directory\n"
		"that only root can enter. Adding the name again makes a new, empty account.\n\n"
		"  --purge  Delete the account, its data, and all that was set aside under its "
		"name.\n",
	.options = TAKES(OPT_PURGE),
	.least = 1,
	.most = 1,
	.needs_root = true,
	.logged = true,
	.run = remove_agent,
};
