#include "jailsh/command.h"

#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "jailsh/environment.h"
#include "jailsh/gvisor.h"
#include "jailsh/single.h"
#include "jailsh/sudo.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/report.h"
#include "lib/base/text.h"
#include "lib/proto/launch.h"
#include "lib/sys/file.h"
#include "lib/sys/process.h"
#include "lib/sys/search.h"

/* Reports a failure while stderr is not yet the command's. */
__attribute__((noreturn)) static void give_up(const struct message *run, const char *what)
{
	(void)dprintf(run->fds[RUN_STDERR], "agentjail: %s: %m\n", what);
	_exit(EXIT_REFUSED);
}

static int take_stdio(const struct message *run, struct error *err)
{
	if (dup2(run->fds[RUN_STDERR], STDERR_FILENO) < 0)
		give_up(run, "connect the command");
	if (dup2(run->fds[RUN_STDOUT], STDOUT_FILENO) < 0 ||
	    dup2(run->fds[RUN_STDIN], STDIN_FILENO) < 0)
		return fail_errno(err, "connect the command");
	if (setsid() < 0)
		return fail_errno(err, "start a session");
	if (run->command.terminal && ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0)
		return fail_errno(err, "take the terminal");
	return 0;
}

/* The session's limits, from pam_limits, can only lower those that the builder gave the init. */
static int apply_limits(const struct plan *plan, const struct launch_header *header,
			uint64_t channel, struct error *err)
{
	for (unsigned i = 0; i < RLIM_NLIMITS; i++) {
		struct rlimit own, wanted = header->limits[i];

		if (getrlimit(i, &own) < 0)
			return fail_errno(err, "read resource limit %u", i);
		if (i == RLIMIT_NOFILE && plan->open_files != UNLIMITED)
			wanted = (struct rlimit){ plan->open_files, plan->open_files };
		if (i == RLIMIT_LOCKS)
			wanted = (struct rlimit){ CHANNEL_TAG + channel, CHANNEL_TAG + channel };
		wanted.rlim_max = MIN(wanted.rlim_max, own.rlim_max);
		wanted.rlim_cur = MIN(wanted.rlim_cur, wanted.rlim_max);
		if (memcmp(&wanted, &own, sizeof(own)) != 0 && setrlimit(i, &wanted) < 0)
			return fail_errno(err, "set resource limit %u", i);
	}
	umask(header->umask);
	return 0;
}

static int exec_shell(const struct confinement *jail, const char *command,
		      const struct strings *variables, bool interactive, struct error *err)
{
	const char *shell = jail->plan.shell;
	AUTO_FREE char *name = xformat("%s%s", interactive ? "-" : "", strrchr(shell, '/') + 1);
	char *const argv[] = { name, interactive ? NULL : "-c", (char *)command, NULL };

	execve(shell, argv, variables->item);
	return fail_errno(err, "run the shell %s", shell);
}

static int exec_program(const struct confinement *jail, const char *program, char *const *argv,
			const struct strings *variables, struct error *err)
{
	struct exec_ticket ticket = { 0 };

	if (jail->plan.flags & PLAN_SINGLE && single_restrict(&ticket) < 0)
		return fail_errno(err, "limit the command to one exec");
	single_exec(&ticket, program, argv, variables->item);
	return fail_errno(err, "run %s", program);
}

static int exec_single(const struct confinement *jail, const char *command,
		       const struct strings *variables, struct error *err)
{
	AUTO_STRINGS struct strings words = { 0 };

	if (single_split(command, &words, err) < 0)
		return -1;
	if (words.count == 0)
		return fail(err, "syscalls = single has no shell; give a command");

	AUTO_FREE char *program = path_search(words.item[0], environment_get(variables, "PATH"));
	if (!program)
		return fail(err, "%.100s: command not found", words.item[0]);
	return exec_program(jail, program, words.item, variables, err);
}

/* Under `shell = none`, a command is a tool's, or one of ours that starts nothing. */
static int exec_tool_call(const struct confinement *jail, const char *command,
			  const struct strings *variables, struct error *err)
{
	static const char *const harmless[] = { "status", "why", "tool", "--help" };
	AUTO_STRINGS struct strings words = { 0 };
	AUTO_STRINGS struct strings argv = { 0 };

	if (single_split(command, &words, err) < 0)
		return -1;
	if (words.count < 2 || !text_equal(words.item[0], "agentjail") ||
	    !text_among(words.item[1], harmless, COUNT(harmless)))
		text_split("agentjail tool --", " ", &argv);
	for (size_t i = 0; i < words.count; i++)
		strings_add(&argv, words.item[i]);
	return exec_program(jail, INSIDE_COMMAND, argv.item, variables, err);
}

/* A new terminal belongs to the init, which is the jail's root under `user = sudo`. */
static int take_ids(const struct message *run, uid_t uid, gid_t gid, struct error *err)
{
	if ((run->command.terminal && fchown(STDIN_FILENO, uid, (gid_t)-1) < 0) ||
	    setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0)
		return fail_errno(err, "become user %u", uid);
	return 0;
}

/*
 * A descriptor may have waited in sudo's socket while the admin took its path away, where no search
 * for its users could find it.
 */
static bool is_still_reachable(int fd)
{
	AUTO_FREE char *link = xformat("/proc/self/fd/%d", fd);
	char path[PATH_MAX] = "";
	struct statx held, named;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_MNT_ID, &held) < 0 ||
	    readlink(link, path, sizeof(path) - 1) < 0 || S_ISDIR(held.stx_mode))
		return false;
	return path[0] != '/' || !held.stx_nlink ||
	       (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_INO | STATX_MNT_ID, &named) == 0 &&
		named.stx_mnt_id == held.stx_mnt_id && named.stx_ino == held.stx_ino);
}

/* The agent has written all of this launch, and may run anything as anyone in its jail. */
static int exec_sudo(const struct message *run, struct strings *strings, struct error *err)
{
	char **const item = strings->item;
	AUTO_STRINGS struct strings words = { 0 }, arguments = { 0 };
	gid_t ids[2 + GROUPS_MAX];
	uint64_t number = 0;
	size_t count = 0;

	text_split(item[SUDO_IDS], " ", &words);
	for (; count < MIN(words.count, COUNT(ids)) && text_number(words.item[count], &number);
	     count++)
		ids[count] = (gid_t)number;
	if (count < 2 || strings->count < SUDO_STRINGS ||
	    !text_number(item[SUDO_ARGUMENT_COUNT], &number) || !number ||
	    number > strings->count - SUDO_STRINGS)
		return fail(err, "sudo's request is malformed");
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (!is_still_reachable(fd))
			return fail(err,
				    "sudo takes no directory, nor a file that the jail no longer "
				    "has, as descriptor %d",
				    fd);
	for (size_t i = 0; i < number; i++)
		strings_add(&arguments, item[SUDO_STRINGS + i]);
	if (chdir(item[SUDO_DIRECTORY]) < 0)
		report("sudo cannot enter %s: %s", item[SUDO_DIRECTORY], strerror(errno));
	if (setgroups(count - 2, ids + 2) < 0)
		return fail_errno(err, "take the groups of user %u", ids[0]);
	if (take_ids(run, ids[0], ids[1], err) < 0)
		return -1;
	environ = item + SUDO_STRINGS + number;
	execvp(item[SUDO_PROGRAM_NAME], arguments.item);
	(void)dprintf(STDERR_FILENO, "sudo: %s: %s\n", item[SUDO_PROGRAM_NAME],
		      errno == ENOENT ? "command not found" : strerror(errno));
	_exit(1);
}

static int run_command(const struct confinement *jail, const struct message *run, struct error *err)
{
	AUTO_FREE char *home = xformat("%s/%s", JAIL_HOMES, jail->plan.account);
	AUTO_STRINGS struct strings variables = { 0 };
	const bool tool = jail->plan.flags & PLAN_TOOL;
	static struct launch launch;

	if (take_stdio(run, err) < 0 || launch_unpack(run->fds[RUN_LAUNCH], &launch, err) < 0)
		return -1;
	closefrom(STDERR_FILENO + 1);
	/* The init began with every signal at its default, and has only blocked one. */
	sigprocmask(SIG_SETMASK, &(sigset_t){ 0 }, NULL);
	if (apply_limits(&jail->plan, &launch.header, run->channel, err) < 0)
		return -1;
	if (jail->plan.flags & PLAN_SUDO && run->command.sudo)
		return exec_sudo(run, &launch.strings, err);
	if (jail->plan.flags & PLAN_SUDO && take_ids(run, jail->plan.uid, jail->plan.gid, err) < 0)
		return -1;
	if (chdir(home) < 0) {
		/* An agent that has made its home unreadable needs a command to mend that. */
		if (errno != EACCES)
			return fail_errno(err, "enter %s", home);
		report("cannot enter %s: %s", home, strerror(errno));
	}

	const char *command = launch.strings.item[0];
	const struct strings session = { launch.strings.item + 1,
					 tool ? 0 : launch.strings.count - 1 };
	environment_build(&jail->plan, &session, &jail->variables,
			  run->command.terminal ? ttyname(STDIN_FILENO) : NULL, &variables);
	if (tool)
		return exec_program(jail, command, launch.strings.item, &variables, err);
	if (!jail->plan.shell[0])
		return exec_tool_call(jail, command, &variables, err);
	if (jail->plan.flags & PLAN_SINGLE)
		return exec_single(jail, command, &variables, err);
	if (run->command.interactive && run->command.terminal)
		file_write_fd(STDOUT_FILENO, jail->plan.banner, strlen(jail->plan.banner));
	if (jail->plan.flags & PLAN_GVISOR)
		return gvisor_exec(
			(char *const[]){ (char *)jail->plan.shell,
					 run->command.interactive ? "-l" : "-c",
					 run->command.interactive ? NULL : (char *)command, NULL },
			&variables, home, err);
	return exec_shell(jail, command, &variables, run->command.interactive, err);
}

void command_exec(const struct confinement *jail, const struct message *run)
{
	struct error err;

	run_command(jail, run, &err);
	report("%s", err.text);
	_exit(EXIT_REFUSED);
}
