#include <sys/stat.h>

#include "cli/command.h"

extern const struct command_spec setup_command, check_command, show_command, doctor_command,
	verify_command, add_command, remove_command, run_command, list_command, kill_command,
	edit_command, key_command, disable_command, enable_command, freeze_command, thaw_command;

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

int main(int argc, char **argv)
{
	static const struct command_spec *const commands[] = {
		&setup_command,	  &edit_command,   &check_command,
		&show_command,	  &doctor_command, &verify_command,
		&add_command,	  &remove_command, &key_command,
		&disable_command, &enable_command, &run_command,
		&list_command,	  &kill_command,   &freeze_command,
		&thaw_command,	  &status_command, NULL,
	};

	umask(022);
	return command_main(commands, "; \"agentjail --help\" lists them", argc, argv);
}
