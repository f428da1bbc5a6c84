#include <signal.h>

#include "cli/common/git_version.h"
#include "cli/project/actions.h"
#include "cli/project/move.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/text.h"

static const struct action {
	const char *name;
	project_action *run;
	unsigned options;
	size_t least, most; /* operands, with the action */
	size_t paths;	    /* the first of them that is a path within the project, or 0 */
} actions[] = {
	{ "add", project_add, 0, 3, SIZE_MAX, 3 },
	{ "diff", project_diff, TAKES(OPT_STAT) | TAKES(OPT_JSON), 2, SIZE_MAX, 2 },
	{ "apply", project_apply, TAKES(OPT_PATCH) | TAKES(OPT_COMMITS), 2, SIZE_MAX, 2 },
	{ "undo", project_undo, 0, 2, 3, 0 },
	{ "sync", project_sync, 0, 2, SIZE_MAX, 2 },
	{ "remove", project_remove, TAKES(OPT_FORCE), 2, 3, 0 },
	{ "list", NULL, TAKES(OPT_JSON), 1, 1, 0 },
};

static int check_usage(const struct action *action, const struct arguments *arguments,
		       struct error *err)
{
	const char *agent = arguments->operands[1];

	if (arguments->count < action->least || arguments->count > action->most)
		return fail(err, arguments->count < action->least ? "an argument is missing"
								  : "too many arguments");
	for (enum option_id id = 0; id < OPT_COUNT; id++)
		if (arguments->option[id] && !(action->options & TAKES(id)))
			return fail(err, "--%s is not an option of project %s", option_name(id),
				    action->name);
	if (agent &&
	    (!agent[0] || agent[0] == '-' || strpbrk(agent, "/ ") || !text_is_printable(agent)))
		return fail(err, "name the agent first, as NAME or NAME@HOST");
	return 0;
}

static int check_git(const struct project *project, struct error *err)
{
	AUTO_FREE char *said = git_line(project, GIT("version"), err);

	return said ? git_check_version(said, err) : -1;
}

static int open_project(const struct action *action, const struct arguments *arguments,
			struct project *project, struct error *err)
{
	const char *agent = arguments->operands[1], *third = arguments->operands[2];
	const bool adding = action->run == project_add, removing = action->run == project_remove;

	if ((adding ? project_plan(project, agent, third, err)
		    : project_find(project, agent, removing && third ? third : ".", err)) < 0)
		return -1;
	git_distrust(project->dir);
	if (check_git(project, err) < 0)
		return -1;
	return adding || (removing && arguments->option[OPT_FORCE]) ? 0 : move_resume(project, err);
}

static int run(const struct arguments *arguments, struct error *err)
{
	AUTO_PROJECT struct project project = PROJECT_INIT;
	AUTO_STRINGS struct strings paths = { 0 };
	const struct action *action = actions;

	while (!text_equal(action->name, arguments->operands[0]))
		if (++action == actions + COUNT(actions))
			return usage_error(arguments->command,
					   "choose add, diff, apply, undo, sync, remove or list");
	if (check_usage(action, arguments, err) < 0)
		return usage_error(arguments->command, err->text);
	(void)signal(SIGPIPE, SIG_IGN);
	if (!action->run)
		return project_print_list(arguments->option[OPT_JSON], err);
	if (open_project(action, arguments, &project, err) < 0 ||
	    (action->paths &&
	     project_paths(&project, arguments->operands + action->paths, &paths, err) < 0))
		return -1;
	return action->run(&project, &paths, arguments, err);
}

const struct command_spec project_command = {
	.name = "project",
	.synopsis = "add NAME DIR [PATH...] | diff NAME [PATH...] | apply NAME [PATH...] | undo "
		    "NAME [ID] | sync NAME [PATH...] | remove NAME [DIR] | list",
	.summary = "Lend an agent a project, review its changes, and take them",
	.help = "add gives the agent its own copy of DIR. Ignored files stay behind, unless a PATH "
		"names\n"
		"them. Within DIR, diff shows what the agent has changed, and apply merges what "
		"you have\n"
		"seen with your files. sync brings your newer work to the agent. NAME@HOST goes by "
		"SSH.\n\n"
		"  --stat       With diff: only the summary. For apply, that is not having seen "
		"it.\n"
		"  --json       With diff or list.\n"
		"  -p, --patch  With apply: ask about each hunk.\n"
		"  --commits    With apply: also keep the agent's commits, on the branch "
		"agentjail/NAME.\n"
		"  --force      With remove: drop the work that you have not taken.\n",
	.options = TAKES(OPT_STAT) | TAKES(OPT_JSON) | TAKES(OPT_PATCH) | TAKES(OPT_COMMITS) |
		   TAKES(OPT_FORCE),
	.least = 1,
	.most = SIZE_MAX,
	.run = run,
};
