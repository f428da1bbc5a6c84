/* snapshot, history, rollback and reset. The keeper does all that reads the agent's files. */

#include <stdio.h>

#include "cli/common/command.h"
#include "cli/host/agent_data.h"
#include "cli/host/agents.h"
#include "cli/host/caller.h"
#include "cli/host/jails.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/path.h"
#include "lib/base/path_parse.h"
#include "lib/base/quote.h"
#include "lib/base/report.h"
#include "lib/base/text.h"
#include "lib/store/account_policy.h"
#include "lib/store/holds.h"
#include "lib/store/keeper.h"
#include "lib/sys/file.h"
#include "lib/sys/json_output.h"
#include "lib/sys/presence.h"
#include "lib/sys/quota.h"

typedef int act(const struct arguments *arguments, struct keeper_job *job, struct error *err);

static int with_job(const struct arguments *arguments, act *run, struct error *err)
{
	AUTO_ACCOUNT struct account account = { 0 };
	AUTO_CONFIG struct config config = { 0 };
	AUTO_POLICY struct policy policy = { 0 };
	struct account_record record;

	if (agent_find(arguments->operands[0], &record, err) < 0 ||
	    account_load_policy(arguments->operands[0], &account, &config, &policy, err) < 0)
		return -1;

	struct keeper_job job = { .account = &account,
				  .base = record.base,
				  .policy = &policy,
				  .revision = arguments->operands[1],
				  .json = arguments->option[OPT_JSON],
				  .progress = isatty(STDERR_FILENO) };
	return run(arguments, &job, err);
}

static int take_snapshot(const struct arguments *arguments, struct keeper_job *job,
			 struct error *err)
{
	struct kept kept;

	job->task = KEEPER_SNAPSHOT;
	job->cause = caller_owner() ? "Taken by its owner" : "Taken by an admin";
	if (!keeper_is_wanted(job->policy))
		return fail(err,
			    "%s has no state; name files of a persistent workspace, as in: state = "
			    "AGENTS.md",
			    job->account->name);

	const int taken = keeper_run(job, &kept, err);
	keeper_note(job->account->name, &kept, taken < 0 ? err : NULL);
	if (taken < 0)
		return -1;
	if (kept.left_out.text[0])
		report("%s", kept.left_out.text);
	if (arguments->option[OPT_JSON])
		json_print(json_pack("{so sb so}", "commit", json_text(kept.commit), "changed",
				     kept.changed, "left_out",
				     kept.left_out.text[0] ? json_text(kept.left_out.text)
							   : json_null()));
	else
		printf("%s %.12s\n", kept.changed ? "Committed" : "Nothing has changed since",
		       kept.commit);
	return EXIT_YES;
}

static int show_history(const struct arguments *arguments, struct keeper_job *job,
			struct error *err)
{
	struct kept kept;

	(void)arguments;

	AUTO_FREE char *problem = keeper_problem(job->account->name);
	if (problem)
		report("%s", problem);
	job->task = KEEPER_HISTORY;
	return keeper_run(job, &kept, err);
}

/* Before the jails end: a slip should cost nothing, and their last snapshot would move HEAD~1. */
static int pin_revision(struct keeper_job *job, struct kept *pinned, struct error *err)
{
	job->task = KEEPER_RESOLVE;
	return keeper_run(job, pinned, err);
}

static int clear_out(const struct keeper_job *job, struct error *err)
{
	AUTO_CLOSE int hold = account_hold(job->account->name, err);

	return hold < 0 || jails_end(job->account->name, NULL, err) < 0 ? -1 : take_fd(&hold);
}

/* Adds each as `state` would have it, and to `words` as a shell takes it. */
static int read_paths(const struct arguments *arguments, struct strings *paths, char **words,
		      struct error *err)
{
	AUTO_FREE char *home = xformat("%s/%s/", JAIL_HOMES, arguments->operands[0]);

	for (size_t i = 2; i < arguments->count; i++) {
		const char *typed = arguments->operands[i];
		const char *rest = text_after(typed, home)   ? text_after(typed, home)
				   : text_after(typed, "~/") ? typed + 2
							     : typed;
		AUTO_FREE char *whole = xformat("/./%s", rest);
		AUTO_FREE char *path = path_normalise(whole, err);

		if (!path || rest[0] == '/' || !rest[0] || !text_is_printable(path))
			return fail(err,
				    "\"%.60s\" is not a path within the workspace; write one like "
				    ".bashrc or memory/",
				    typed);
		strings_add(paths, path[1] ? path + 1 : ".");

		AUTO_FREE char *word = text_shell_word(paths->item[paths->count - 1]);
		xappend(words, " %s", word);
	}
	return 0;
}

static int roll_back(const struct arguments *arguments, struct keeper_job *job, struct error *err)
{
	AUTO_STRINGS struct strings only = { 0 };
	AUTO_FREE char *paths = xstrdup("");
	struct kept pinned, kept;

	if (read_paths(arguments, &only, &paths, err) < 0)
		return usage_error(arguments->command, err->text);
	struct keeper_job exact = *job;
	exact.only = &only;
	if (pin_revision(&exact, &pinned, err) < 0)
		return -1;
	printf("If this is interrupted, run: agentjail rollback %s %.12s%s\n", job->account->name,
	       pinned.commit, paths);
	(void)fflush(stdout);

	AUTO_CLOSE int hold = clear_out(&exact, err);
	exact.task = KEEPER_ROLLBACK;
	exact.cause = job->revision;
	exact.revision = pinned.commit;
	if (hold < 0 || keeper_run(&exact, &kept, err) < 0)
		return -1;
	printf("Rolled back %sto %.12s. To undo that, run: agentjail rollback %s %.12s%s\n",
	       kept.left_out.text[0] ? "in part " : "", kept.commit, job->account->name,
	       kept.before, paths);
	return kept.left_out.text[0]
		       ? fail(err, "not all was rolled back, since %s", kept.left_out.text)
		       : EXIT_YES;
}

/* The new workspace is built where the old one is to go, and then the two change places. */
static int swap_in_new(struct keeper_job job, const char *commit, const char *aside,
		       struct kept *kept, struct error *err)
{
	AUTO_FREE char *live = agent_workspace(job.account->name);

	job.task = KEEPER_RESTORE;
	job.revision = commit;
	job.workspace = aside;
	if (agent_make_workspace(job.account, aside, err) < 0 ||
	    (commit && keeper_run(&job, kept, err) < 0))
		return -1;

	AUTO_CLOSE int fresh = open(aside, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fresh < 0 || syncfs(fresh) < 0 ||
	    renameat2(AT_FDCWD, aside, AT_FDCWD, live, RENAME_EXCHANGE) < 0)
		return fail_errno(err, "put the new workspace in place");
	return 0;
}

/* What can fail here leaves the new workspace whole, and is only reported. */
static void settle(struct keeper_job *job, const char *aside)
{
	AUTO_CLOSE int old = open(aside, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct error err;
	struct kept kept;

	if (quota_available(old) != 0 && quota_assign(old, 0) < 0)
		report("%s still counts towards disk, until you delete it: %s", aside,
		       strerror(errno));
	*job = (struct keeper_job){ KEEPER_RESTART, job->account, job->base, job->policy,
				    .cause = "Reset" };
	if (!keeper_is_wanted(job->policy) && !keeper_is_midway(job->account->name))
		return;

	const int taken = keeper_run(job, &kept, &err);
	keeper_note(job->account->name, &kept, taken < 0 ? &err : NULL);
	if (taken < 0)
		report("%s", err.text);
}

static int reset_workspace(const struct arguments *arguments, struct keeper_job *job,
			   struct error *err)
{
	AUTO_FREE char *repository = agent_history(job->account->name);
	AUTO_FREE char *dir = NULL;
	struct error later;
	struct kept pinned;

	(void)arguments;
	if (job->revision && text_equal(job->revision, "none"))
		job->revision = NULL;
	else if (!job->revision && keeper_is_wanted(job->policy) && file_exists(repository))
		job->revision = "HEAD";
	if (job->revision && pin_revision(job, &pinned, err) < 0)
		return -1;

	const char *commit = job->revision ? pinned.commit : NULL;
	AUTO_CLOSE int hold = clear_out(job, err);
	if (hold < 0 || !(dir = agent_make_aside(job->account->name, err)))
		return -1;

	AUTO_FREE char *aside = xformat("%s/workspace", dir);
	AUTO_FREE char *problem = keeper_problem(job->account->name);
	struct kept restored = { 0 };
	if (swap_in_new(*job, commit, aside, &restored, err) < 0) {
		agent_delete_tree(dir, &later);
		return fail_within(err, "nothing was changed");
	}
	printf("Reset %s to the skeleton%s%.12s. The old workspace is %s\n", job->account->name,
	       commit ? " and the state of " : "", commit ? commit : "", aside);
	(void)fflush(stdout);
	if (commit && (restored.left_out.text[0] || problem))
		report("the old workspace has state that the new one lacks, since %s",
		       restored.left_out.text[0] ? restored.left_out.text : problem);
	settle(job, aside);
	return EXIT_YES;
}

static int run(const struct arguments *arguments, struct error *err)
{
	const char *name = arguments->command->name;

	return with_job(arguments,
			text_equal(name, "snapshot")   ? take_snapshot
			: text_equal(name, "history")  ? show_history
			: text_equal(name, "rollback") ? roll_back
						       : reset_workspace,
			err);
}

#define ON_STATE .needs_root = true, .run = run

const struct command_spec snapshot_command = {
	.name = "snapshot",
	.synopsis = "[--json] NAME",
	.summary = "Commit an agent's state now",
	.help = "Commits the files that \"state\" names, if they have changed. Each jail's start "
		"and end\n"
		"does that too.\n",
	.options = TAKES(OPT_JSON),
	.least = 1,
	.most = 1,
	.logged = true,
	ON_STATE,
};

const struct command_spec history_command = {
	.name = "history",
	.synopsis = "[--json] NAME [REVISION | now]",
	.summary = "Show how an agent's state has changed",
	.help = "Lists the snapshots, newest first, with the files that each has changed. With a\n"
		"revision, shows the lines that it has changed, and with \"now\", those that "
		"have\nchanged since the last snapshot.\n",
	.options = TAKES(OPT_JSON),
	.least = 1,
	.most = 2,
	ON_STATE,
};

const struct command_spec rollback_command = {
	.name = "rollback",
	.synopsis = "NAME REVISION [PATH...]",
	.summary = "Put an agent's state back as it was",
	.help = "Ends the agent's jails, and makes its state that of a git revision, such as "
		"HEAD~2.\n"
		"What was there is committed first, so this can be undone. If it is interrupted, "
		"run it\n"
		"again. With paths within the workspace, only those are put back.\n",
	.least = 2,
	.most = SIZE_MAX,
	.logged = true,
	ON_STATE,
};

const struct command_spec reset_command = {
	.name = "reset",
	.synopsis = "NAME [REVISION | none]",
	.summary = "Give an agent a new workspace",
	.help = "Ends the agent's jails, and gives it a new workspace from /etc/skel, with the "
		"state of\n"
		"that revision, or else of the newest snapshot so far. The old one is set aside.\n",
	.least = 1,
	.most = 2,
	.logged = true,
	ON_STATE,
};
