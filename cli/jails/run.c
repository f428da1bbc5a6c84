#include <stdint.h>

#include "cli/common/command.h"
#include "cli/host/caller.h"
#include "cli/host/session.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/store/registry.h"

/* Fills in the account. */
static int find_jail(const char *id, struct jail_entry *found, struct error *err)
{
	AUTO_REGISTRY struct registry registry = REGISTRY_INIT;

	if (registry_list(NULL, &registry, err) < 0)
		return -1;
	for (size_t i = 0; i < registry.count; i++)
		if (text_equal(registry.jails[i].id, id) && caller_sees(registry.jails[i].account))
			*found = registry.jails[i];
	return found->id[0]
		       ? 0
		       : fail(err, "%.60s is not a live jail; \"agentjail list\" shows them", id);
}

static int run(const struct arguments *arguments, struct error *err)
{
	const char *id = arguments->option[OPT_JAIL], *name = arguments->option[OPT_AS];
	AUTO_FREE char *source = id ? xformat(JAIL_SOURCE "%s", id) : NULL;
	struct session session = { .source = source };
	struct jail_entry jail = { 0 };

	if (!name && !id)
		return usage_error(arguments->command, "give --as or --jail");
	if (!name && find_jail(id, &jail, err) < 0)
		return -1;

	const int started = session_start(&session, name ? name : jail.account,
					  (const char *const *)arguments->operands, -1, err);
	const int status = session_finish(&session);
	return started < 0 ? -1 : status;
}

const struct command_spec run_command = {
	.name = "run",
	.synopsis = "--as NAME | --jail ID [-- COMMAND [ARGUMENT...]]",
	.summary = "Run a command in an agent's jail, without SSH",
	.help = "Opens the same jail as a login of NAME, through PAM, and runs the command with "
		"its\n"
		"arguments unchanged, or else a shell. The exit status is the command's.\n\n"
		"  --jail  Enter that live jail, also one that new logins no longer join.\n",
	.options = TAKES(OPT_AS) | TAKES(OPT_JAIL),
	.most = SIZE_MAX,
	.needs_root = true,
	.logged = true,
	.takes_command = true,
	.run = run,
};
