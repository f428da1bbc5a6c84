#include "cli/common/command.h"

#include <getopt.h>
#include <stdio.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/guess.h"
#include "lib/base/layout.h"
#include "lib/base/report.h"
#include "lib/base/text.h"

#define OPT_HELP OPT_COUNT

static const struct option options[] = {
	{ "json", no_argument, NULL, OPT_JSON },
	{ "undo", no_argument, NULL, OPT_UNDO },
	{ "storage", required_argument, NULL, OPT_STORAGE },
	{ "key", required_argument, NULL, OPT_KEY },
	{ "profile", required_argument, NULL, OPT_PROFILE },
	{ "purge", no_argument, NULL, OPT_PURGE },
	{ "as", required_argument, NULL, OPT_AS },
	{ "all", no_argument, NULL, OPT_ALL },
	{ "adopt", no_argument, NULL, OPT_ADOPT },
	{ "for", required_argument, NULL, OPT_FOR },
	{ "reason", required_argument, NULL, OPT_REASON },
	{ "wait", required_argument, NULL, OPT_WAIT },
	{ "strict", no_argument, NULL, OPT_STRICT },
	{ "jail", required_argument, NULL, OPT_JAIL },
	{ "kind", required_argument, NULL, OPT_KIND },
	{ "since", required_argument, NULL, OPT_SINCE },
	{ "until", required_argument, NULL, OPT_UNTIL },
	{ "follow", no_argument, NULL, OPT_FOLLOW },
	{ "unused", no_argument, NULL, OPT_UNUSED },
	{ "always", no_argument, NULL, OPT_ALWAYS },
	{ "stat", no_argument, NULL, OPT_STAT },
	{ "patch", no_argument, NULL, OPT_PATCH },
	{ "commits", no_argument, NULL, OPT_COMMITS },
	{ "force", no_argument, NULL, OPT_FORCE },
	{ "help", no_argument, NULL, OPT_HELP },
	{ 0 },
};

const char *option_name(enum option_id id)
{
	return options[id].name;
}

bool option_has_value(enum option_id id)
{
	return options[id].has_arg;
}

static void print_overview(const struct command_spec *const *commands, FILE *to)
{
	(void)fputs("Usage: agentjail COMMAND [ARGUMENTS]\n\n", to);
	for (; *commands; commands++)
		if ((*commands)->summary)
			(void)fprintf(to, "  %-10s%s\n", (*commands)->name, (*commands)->summary);
	(void)fputs(
		"\nEach command has --help. Exit status: 0 yes, 1 no or failed, 2 wrong usage.\n",
		to);
}

static int print_help(const struct command_spec *command)
{
	printf("Usage: agentjail %s %s\n\n%s", command->name, command->synopsis, command->help);
	if (command->more_help)
		command->more_help();
	return EXIT_YES;
}

int usage_error(const struct command_spec *command, const char *problem)
{
	report("%s", problem);
	(void)fprintf(stderr, "Usage: agentjail %s %s\n", command->name, command->synopsis);
	return EXIT_USAGE;
}

static int bad_option(const struct command_spec *command, const char *option, const char *what)
{
	AUTO_FREE char *problem = xformat("%s%s %s", option[0] == '-' ? "" : "--", option, what);

	return usage_error(command, problem);
}

static int run_command(const struct program *program, const struct command_spec *command, int argc,
		       char **argv)
{
	const char *mode = command->takes_command ? "+:hfp" : ":hfp";
	struct arguments arguments = { .command = command };
	struct error err;

	for (int id; (id = getopt_long(argc, argv, mode, options, NULL)) >= 0;) {
		if (id == OPT_HELP || id == 'h')
			return print_help(command);
		id = id == 'f' ? OPT_FOLLOW : id == 'p' ? OPT_PATCH : id;
		if (id == ':')
			return bad_option(command, argv[optind - 1], "needs a value");
		if (id == '?' || !(command->options & TAKES(id)))
			return bad_option(command, id == '?' ? argv[optind - 1] : options[id].name,
					  "is not an option of this command");
		if (arguments.option[id])
			return bad_option(command, options[id].name, "is given twice");
		arguments.option[id] = optarg ? optarg : "";
	}
	arguments.dashes = text_among("--", (const char *const *)argv, (size_t)argc);
	arguments.operands = argv + optind;
	arguments.count = (size_t)(argc - optind);
	if (arguments.count < command->least || arguments.count > command->most)
		return usage_error(command, arguments.count < command->least
						    ? "an argument is missing"
						    : "too many arguments");

	const bool delegates =
		command->needs_root && geteuid() != 0 &&
		!(command->stays_with_caller && command->stays_with_caller(&arguments));
	const int status = (delegates ? program->delegate : command->run)(&arguments, &err);
	if (command->logged && geteuid() == 0 && (status != EXIT_USAGE || command->takes_command))
		program->log(&arguments, argv, status < 0 ? err.text : NULL);
	if (status < 0)
		report("%s", err.text);
	return status < 0 ? EXIT_NO : status;
}

static int dispatch(const struct program *program, int argc, char **argv)
{
	const struct command_spec *const *commands = program->commands;

	if (argc < 2) {
		print_overview(commands, stderr);
		return EXIT_USAGE;
	}
	if (text_equal(argv[1], "--help") || text_equal(argv[1], "-h") ||
	    text_equal(argv[1], "help")) {
		print_overview(commands, stdout);
		return EXIT_YES;
	}
	if (text_equal(argv[1], "--version")) {
		puts("agentjail " VERSION);
		return EXIT_YES;
	}

	struct guess guess = { .word = argv[1] };
	for (; *commands; commands++) {
		if (text_equal(argv[1], (*commands)->name))
			return run_command(program, *commands, argc - 1, argv + 1);
		guess_offer(&guess, (*commands)->name);
	}
	report("\"%.60s\" is not a command%s", argv[1],
	       guess.hint[0] ? guess.hint : program->unknown_hint);
	return EXIT_USAGE;
}

int command_main(const struct program *program, int argc, char **argv)
{
	const int status = dispatch(program, argc, argv);

	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	report("cannot write the output");
	return EXIT_NO;
}
