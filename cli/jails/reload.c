#include <stdio.h>

#include "cli/common/command.h"
#include "cli/host/reloading.h"
#include "cli/host/sudo_rule.h"

static int reload(const struct arguments *arguments, struct error *err)
{
	sudo_rule_follow();

	const int count = jails_reload(arguments->operands[0], true, err);

	if (count == 0)
		puts("No live jail to reload");
	return count < 0 ? -1 : EXIT_YES;
}

const struct command_spec reload_command = {
	.name = "reload",
	.synopsis = "[NAME]",
	.summary = "Apply the configuration to live jails",
	.help = "Gives the live jails of NAME, or of all agents, the policy and the secrets that a "
		"new\n"
		"login would get. What is taken away ends at once. It names each jail that cannot\n"
		"take a setting; later logins then get a new one. \"agentjail edit\" does all this "
		"too.\n",
	.most = 1,
	.needs_root = true,
	.logged = true,
	.run = reload,
};
