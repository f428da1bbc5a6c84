#include <pwd.h>
#include <stdio.h>

#include "cli/command.h"
#include "cli/host/agents.h"
#include "cli/host/changes.h"
#include "cli/host/jails.h"
#include "lib/account.h"
#include "lib/cleanup.h"
#include "lib/spawn.h"
#include "lib/text.h"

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
	record.removed = true;
	if (recorded && account_record_write(name, &record, err) < 0)
		return -1;
	return agent_is_local(name)
		       ? spawn_run(ARGV("usermod", "--lock", "--expiredate", "1", "--", name), NULL,
				   err)
		       : 0;
}

static int remove_agent(const struct arguments *arguments, struct error *err)
{
	const char *name = arguments->operands[0];
	const bool purge = arguments->option[OPT_PURGE];

	if (account_check_name(name, err) < 0)
		return usage_error(arguments->command, err->text);

	AUTO_CLOSE int lock = changes_begin(err);
	if (lock < 0 || stop_logins(name, err) < 0 || jails_end(name, NULL, err) < 0)
		return -1;
	if (purge ? agent_delete_data(name, WITH_CONFIG | WITH_EARLIER, err) < 0 ||
			    agent_delete_account(name, err) < 0
		  : agent_set_aside(name, WITH_CONFIG, err) < 0)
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
