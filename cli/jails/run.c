#include <stdint.h>

#include "cli/common/command.h"
#include "cli/host/session.h"

static int run(const struct arguments *arguments, struct error *err)
{
	struct session session = { 0 };

	if (!arguments->option[OPT_AS])
		return usage_error(arguments->command, "--as is missing");

	const int started = session_start(&session, arguments->option[OPT_AS],
					  (const char *const *)arguments->operands, -1, err);
	const int status = session_finish(&session);
	return started < 0 ? -1 : status;
}

const struct command_spec run_command = {
	.name = "run",
	.synopsis = "--as NAME [-- COMMAND [ARGUMENT...]]",
	.summary = "Run a command in an agent's jail, without SSH",
	.help = "Opens the same jail as a login of NAME, through PAM, and runs the command with "
		"its\n"
		"arguments unchanged, or else a shell. The exit status is the command's.\n",
	.options = TAKES(OPT_AS),
	.most = SIZE_MAX,
	.needs_root = true,
	.logged = true,
	.takes_command = true,
	.run = run,
};
