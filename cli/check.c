#include "cli/command.h"
#include "cli/review.h"
#include "lib/keys.h"

static int check(const struct arguments *arguments, struct error *err)
{
	struct findings findings = { 0 };

	(void)err;
	review_config(arguments->operands[0], &findings);
	return findings_print(&findings, arguments->option[OPT_JSON]);
}

static void list_keys(void)
{
	printf("\nThe keys, with their built-in values:\n");
	for (size_t i = 0; i < KEY_COUNT; i++)
		printf("  %-16s%s\n", keys[i].name,
		       keys[i].built_in ? keys[i].built_in
		       : keys[i].list	? "(an empty list)"
					: "(none)");
}

const struct command_spec check_command = {
	.name = "check",
	.synopsis = "[--json] [FILE]",
	.summary = "Check the configuration",
	.help = "Checks the host's configuration and, as root, that this host can apply it to "
		"every\n"
		"agent. With FILE, checks that file alone, whoever owns it and on any machine.\n",
	.more_help = list_keys,
	.options = TAKES(OPT_JSON),
	.most = 1,
	.run = check,
};
