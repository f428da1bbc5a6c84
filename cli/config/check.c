
#include <stdio.h>

#include "cli/common/command.h"
#include "cli/config/review.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/store/account.h"
#include "lib/sys/file.h"
#include "lib/sys/presence.h"

static bool is_read_by_host(const char *path)
{
	const char *name = text_after(path, CONFIG_DIR "/");

	return name ? !strchr(name, '/') && config_is_drop_in(name) : text_equal(path, CONFIG_FILE);
}

/* Through a copy, since the host's configuration is read only from files that are root's alone. */
static int review_as(const char *file, const char *place, const struct strings *newcomers,
		     struct findings *findings, struct error *err)
{
	char copy[] = STATE_DIR "/draft-XXXXXX";
	size_t length = 0;

	if (geteuid() != 0)
		return fail(err, "check --as needs root; run it with sudo");
	/* Without that directory no drop-in is read, and so any draft of one would pass. */
	if (!file_exists(CONFIG_DIR) || !file_exists(STATE_DIR))
		return fail(err, "check --as needs a host that is set up; run \"agentjail setup\"");

	AUTO_CLOSE int from = open(file, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	AUTO_FREE char *text = from < 0 ? NULL : file_read_fd(from, &length);
	if (!text)
		return fail_errno(err, "read %s", file);

	AUTO_CLOSE int to = mkostemp(copy, O_CLOEXEC);
	if (to < 0)
		return fail_errno(err, "make a file in %s", STATE_DIR);

	const int result =
		file_write_fd(to, text, length) < 0 ? fail_errno(err, "write %s", copy) : 0;
	if (result == 0)
		review_draft(&(struct draft){ place, .copy = copy }, newcomers, findings);
	unlink(copy);
	return result;
}

static int check(const struct arguments *arguments, struct error *err)
{
	struct findings findings = { .strict = arguments->option[OPT_STRICT] };
	const char *file = arguments->operands[0], *place = arguments->option[OPT_AS];
	AUTO_STRINGS struct strings newcomers = { 0 };

	if (place && (!file || !is_read_by_host(place)))
		return usage_error(arguments->command, "give --as " CONFIG_FILE " or " CONFIG_DIR
						       "/NAME.conf, and a file");
	if (!place && arguments->count > 1)
		return usage_error(arguments->command, "too many arguments");
	for (size_t i = 1; i < arguments->count; i++) {
		if (account_check_name(arguments->operands[i], err) < 0)
			return usage_error(arguments->command, err->text);
		strings_add(&newcomers, arguments->operands[i]);
	}
	if (!place)
		review_config(file, &findings);
	else if (review_as(file, place, &newcomers, &findings, err) < 0)
		return -1;
	return findings_print(&findings, arguments->option[OPT_JSON]);
}

static void list_keys(void)
{
	printf("\nThe keys, with their built-in values:\n");
	for (size_t i = 0; i < KEY_COUNT; i++) {
		AUTO_STRINGS struct strings lines = { 0 };

		text_split(keys[i].built_in ? keys[i].built_in
			   : keys[i].list   ? "(an empty list)"
					    : "(none)",
			   "\n", &lines);
		for (size_t j = 0; j < lines.count; j++)
			printf("  %-16s%s\n", keys[i].name, lines.item[j]);
	}
}

const struct command_spec check_command = {
	.name = "check",
	.synopsis = "[--json] [--strict] [FILE | --as PLACE FILE [NAME...]]",
	.summary = "Check the configuration",
	.help = "Checks the host's configuration and, as root, that this host can apply it to "
		"every\n"
		"agent. With FILE, checks that file alone, whoever owns it and on any machine.\n\n"
		"  --as PLACE  Check the host's configuration as it would be with FILE at that "
		"path,\n"
		"              and with each NAME added as an agent.\n"
		"  --strict    Also fail on what is valid but unsafe, unless \"waive\" names it.\n",
	.more_help = list_keys,
	.options = TAKES(OPT_JSON) | TAKES(OPT_STRICT) | TAKES(OPT_AS),
	.most = SIZE_MAX,
	.run = check,
};
