/* `agentjail` as an agent finds it in its jail: small, static, and without any privilege. */
#include "cli/common/command.h"

extern const struct command_spec status_command, why_command, request_command, release_command,
	tool_command, mcp_command, restart_command, probe_command, idle_command;

int main(int argc, char **argv)
{
	static const struct command_spec *const commands[] = { &status_command,	 &why_command,
							       &request_command, &release_command,
							       &tool_command,	 &mcp_command,
							       &restart_command, &probe_command,
							       &idle_command,	 NULL };

	return command_main(
		&(struct program){ commands, " inside a jail; try: agentjail status", NULL, NULL },
		argc, argv);
}
