#include <stdio.h>

#include "cli/command.h"
#include "cli/host/agents.h"

static int kill_jails(const struct arguments *arguments, struct error *err)
{
	const char *which = arguments->operands[0];

	if (!which == !arguments->option[OPT_ALL])
		return usage_error(arguments->command, "give a jail, an account, or --all");

	const int ended = agents_end_jails(which, err);
	if (ended < 0)
		return -1;
	if (ended == 0 && which)
		return fail(err, "%.60s is neither a live jail nor an account that has one", which);
	printf("Ended %d jail%s\n", ended, ended == 1 ? "" : "s");
	return EXIT_YES;
}

const struct command_spec kill_command = {
	.name = "kill",
	.synopsis = "JAIL | NAME | --all",
	.summary = "End a jail, or all of an account's",
	.help = "Kills every process in the jail and closes its connection. The workspace is "
		"kept.\n",
	.options = TAKES(OPT_ALL),
	.most = 1,
	.needs_root = true,
	.run = kill_jails,
};
