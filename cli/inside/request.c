/* request and release. */
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "cli/inside/jail.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/report.h"
#include "lib/sys/json_output.h"
#include "lib/sys/process.h"
#include "lib/sys/spawn.h"

static int run_command(char *const *argv, struct error *err)
{
	const pid_t child = fork();
	int status;

	if (child == 0) {
		execvp(argv[0], argv);
		report("run %.100s: %s", argv[0], strerror(errno));
		_exit(127);
	}
	/* The terminal sends these to the command too. Any other death of ours ends the grant. */
	(void)signal(SIGINT, SIG_IGN);
	(void)signal(SIGQUIT, SIG_IGN);
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return fail_errno(err, "run %.100s", argv[0]);
	return shell_status(status);
}

static void print_grant(const json_t *answer)
{
	AUTO_FREE char *time = format_duration(json_get_quantity(answer, "seconds"));

	if (json_get_text(answer, "id")[0])
		printf("Granted %s for %s, as %s\n", json_get_text(answer, "grant"), time,
		       json_get_text(answer, "id"));
	else
		printf("The policy allows %s already\n", json_get_text(answer, "grant"));
}

static int request(const struct arguments *arguments, struct error *err)
{
	const bool holds = arguments->count > 1;
	struct request wish = { .verb = VERB_REQUEST, .flags = holds ? REQUEST_HOLD : 0 };

	if (read_seconds(arguments, OPT_FOR, &wish.seconds) ||
	    read_seconds(arguments, OPT_WAIT, &wish.wait))
		return EXIT_USAGE;
	if (holds && !arguments->dashes)
		return usage_error(arguments->command,
				   "ask for one grant, and put -- before a command");

	AUTO_CLOSE int warden =
		jail_send(&wish, arguments->option[OPT_REASON],
			  (const char *const[]){ arguments->operands[0], NULL }, err);
	AUTO_JSON json_t *answer = warden < 0 ? NULL : jail_hear(warden, NULL, err);
	if (!answer)
		return -1;
	json_object_del(answer, "ok");
	if (!holds && arguments->option[OPT_JSON])
		json_print(json_incref(answer));
	else if (!holds)
		print_grant(answer);
	if (!holds)
		return EXIT_YES;

	const int status = run_command(arguments->operands + 1, err);
	const char *id = json_get_text(answer, "id");
	struct error expired;
	/* Closing the socket would end it too, but only after we have gone. */
	if (id[0])
		json_decref(jail_ask(VERB_RELEASE, id, &expired));
	return status;
}

static int release(const struct arguments *arguments, struct error *err)
{
	const char *which = arguments->operands[0];

	if (!(which && which[0]) == !arguments->option[OPT_ALL])
		return usage_error(arguments->command, "give a grant, its id, or --all");

	AUTO_JSON json_t *answer = jail_ask(VERB_RELEASE, which ? which : "", err);
	return answer ? EXIT_YES : -1;
}

const struct command_spec request_command = {
	.name = "request",
	.synopsis = "GRANT [--for TIME] [--reason TEXT] [--wait TIME] [--json] [-- COMMAND...]",
	.summary = "Ask for a path, a host, a system call or a higher limit",
	.help = "GRANT is read:PATH, write:PATH, net:NAME:PORT, syscall:NAME, or a limit such as\n"
		"memory:8G. \"agentjail status\" shows what you may ask for. With a command, the "
		"grant\n"
		"lasts while that runs. When a path's grant ends, whatever still uses it is "
		"killed.\n\n"
		"  --for     How long it lasts (5m). Asking again renews it.\n"
		"  --reason  For the log and for the admin. It decides nothing.\n"
		"  --wait    How long to wait if an admin must approve (5m, at most 1h).\n",
	.options = TAKES(OPT_FOR) | TAKES(OPT_REASON) | TAKES(OPT_WAIT) | TAKES(OPT_JSON),
	.least = 1,
	.most = SIZE_MAX,
	.run = request,
};

const struct command_spec release_command = {
	.name = "release",
	.synopsis = "GRANT | ID | --all",
	.summary = "Give a grant back",
	.help = "Ends a grant now. Its connections are reset, and processes that still use its "
		"path\n"
		"are killed, so leave that directory first.\n",
	.options = TAKES(OPT_ALL),
	.most = 1,
	.run = release,
};
