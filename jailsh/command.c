/* From a confined child of the init to the agent's command, set up as sshd would have it. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "jailsh/jailsh.h"
#include "jailsh/request.h"
#include "jailsh/single.h"
#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/process.h"
#include "lib/quantity.h"
#include "lib/text.h"

#define COMMAND_PATH "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"

static int take_stdio(const struct message *run, struct error *err)
{
	for (int fd = STDERR_FILENO; fd >= 0; fd--)
		if (dup2(run->fds[RUN_STDIN + fd], fd) < 0)
			return fail_errno(err, "connect the command");
	if (setsid() < 0)
		return fail_errno(err, "start a session");
	if (run->command.terminal && ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0)
		return fail_errno(err, "take the terminal");
	return 0;
}

/* The session's limits, from pam_limits, can only lower those that the warden gave the init. */
static int apply_limits(const struct plan *plan, const struct request_header *header,
			struct error *err)
{
	for (unsigned i = 0; i < RLIM_NLIMITS; i++) {
		struct rlimit own, wanted = header->limits[i];

		if (getrlimit(i, &own) < 0)
			return fail_errno(err, "read resource limit %u", i);
		if (i == RLIMIT_NOFILE && plan->open_files != UNLIMITED)
			wanted = (struct rlimit){ plan->open_files, plan->open_files };
		wanted.rlim_max = MIN(wanted.rlim_max, own.rlim_max);
		wanted.rlim_cur = MIN(wanted.rlim_cur, wanted.rlim_max);
		if (setrlimit(i, &wanted) < 0)
			return fail_errno(err, "set resource limit %u", i);
	}
	umask(header->umask);
	return 0;
}

static void complete_environment(const struct plan *plan, const char *home, bool terminal,
				 struct strings *variables)
{
	const char *tty = terminal ? ttyname(STDIN_FILENO) : NULL;
	bool has_language = false;

	for (size_t i = 0; i < variables->count; i++)
		has_language = has_language || text_after(variables->item[i], "LANG=");
	if (!has_language)
		strings_add(variables, "LANG=C.UTF-8");
	if (tty)
		strings_take(variables, xformat("SSH_TTY=%s", tty));
	strings_add(variables, "PATH=" COMMAND_PATH);
	strings_take(variables, xformat("HOME=%s", home));
	strings_take(variables, xformat("USER=%s", plan->account));
	strings_take(variables, xformat("LOGNAME=%s", plan->account));
	strings_take(variables, xformat("SHELL=%s", plan->shell));
	strings_take(variables, xformat("XDG_RUNTIME_DIR=/run/user/%u", plan->uid));
}

static int load_list(const struct confinement *jail, struct error *err)
{
	if (!(jail->plan.flags & PLAN_FILTER_INIT) && load_filter(&jail->filter) < 0)
		return fail_errno(err, "load seccomp");
	return 0;
}

static int exec_shell(const struct confinement *jail, const struct request *request,
		      bool interactive, struct error *err)
{
	const char *shell = jail->plan.shell;
	AUTO_FREE char *name = xformat("%s%s", interactive ? "-" : "", strrchr(shell, '/') + 1);
	char *const argv[] = { name, interactive ? NULL : "-c", (char *)request->command, NULL };

	if (load_list(jail, err) < 0)
		return -1;
	execve(shell, argv, request->environment.item);
	return fail_errno(err, "run the shell %s", shell);
}

static int exec_single(const struct confinement *jail, const struct request *request,
		       struct error *err)
{
	AUTO_STRINGS struct strings words = { 0 };
	struct exec_ticket ticket;

	if (single_split(request->command, &words, err) < 0)
		return -1;

	AUTO_FREE char *program = path_search(words.item[0], COMMAND_PATH);
	if (!program)
		return fail(err, "%.100s: command not found", words.item[0]);
	if (single_restrict(&ticket) < 0)
		return fail_errno(err, "limit the command to one exec");
	if (load_list(jail, err) < 0)
		return -1;
	single_exec(&ticket, program, words.item, request->environment.item);
	return fail_errno(err, "run %s", program);
}

static int run_command(const struct confinement *jail, const struct message *run, struct error *err)
{
	AUTO_FREE char *home = xformat("%s/%s", JAIL_HOMES, jail->plan.account);
	static struct request request;

	if (take_stdio(run, err) < 0 || request_unpack(run->fds[RUN_REQUEST], &request, err) < 0)
		return -1;
	closefrom(STDERR_FILENO + 1);
	signals_reset();
	if (apply_limits(&jail->plan, &request.header, err) < 0)
		return -1;
	if (chdir(home) < 0)
		report("cannot enter %s: %s", home, strerror(errno));
	complete_environment(&jail->plan, home, run->command.terminal, &request.environment);
	if (jail->plan.flags & PLAN_SINGLE)
		return exec_single(jail, &request, err);
	return exec_shell(jail, &request, run->command.interactive, err);
}

void command_exec(const struct confinement *jail, const struct message *run)
{
	struct error err;

	run_command(jail, run, &err);
	report("%s", err.text);
	_exit(EXIT_REFUSED);
}
