#include <stdio.h>

#include "cli/common/command.h"
#include "cli/host/agents.h"
#include "cli/host/changes.h"
#include "cli/host/jails.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"

static int switch_agent(const struct arguments *arguments, struct error *err)
{
	const char *name = arguments->operands[0];
	struct account_record record;
	const bool disabling = text_equal(arguments->command->name, "disable");
	AUTO_CLOSE int lock = disabling ? changes_begin_urgently() : changes_begin(err);
	struct error unrecorded;

	if ((!disabling && lock < 0) || agent_find(name, &record, err) < 0)
		return -1;
	record.disabled = disabling;

	const int written = account_record_write(name, &record, &unrecorded);
	if (disabling && jails_end(name, NULL, err) < 0)
		return -1;
	if (written < 0)
		return fail(err, "%s%s",
			    disabling ? "its jails have ended, but it can log in again: " : "",
			    unrecorded.text);
	printf("%s %s\n", record.disabled ? "Disabled" : "Enabled", name);
	return EXIT_YES;
}

#define ON_AGENT                                                                                   \
	.synopsis = "NAME", .least = 1, .most = 1, .needs_root = true, .logged = true,             \
	.run = switch_agent

const struct command_spec disable_command = {
	.name = "disable",
	.summary = "End an agent's jails and refuse its logins",
	.help = "Ends the agent's jails, and refuses its logins until \"agentjail enable\". Its\n"
		"keys and workspace stay as they are.\n",
	ON_AGENT,
};

const struct command_spec enable_command = {
	.name = "enable",
	.summary = "Let a disabled agent log in again",
	.help = "Undoes \"agentjail disable\".\n",
	ON_AGENT,
};
