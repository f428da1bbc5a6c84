/* project list and project remove: the work that she has not taken. */
#include <stdio.h>

#include "cli/common/colour.h"
#include "cli/project/actions.h"
#include "cli/project/remote.h"
#include "cli/project/show.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json.h"
#include "lib/base/quantity.h"
#include "lib/base/report.h"
#include "lib/base/text.h"
#include "lib/sys/json_output.h"

/* Without a repository, she can only take the files of the agent's HEAD. */
static bool is_taken(const struct project *project, const struct look *look, const char *tip)
{
	struct error unknown;
	AUTO_FREE char *holder =
		project->is_repository
			? git_line(project, HER_GIT("for-each-ref", "--count=1", "--contains", tip),
				   &unknown)
			: NULL;

	return project->is_repository ? holder && holder[0] : text_equal(tip, look->head);
}

/* Adds the names of the branches whose commits exist only in the agent's copy. */
static int survey(const struct project *project, size_t *files, struct strings *branches,
		  struct strings *inner, struct error *err)
{
	AUTO_DIFFERENCES struct differences all = { 0 };
	AUTO_LOOK struct look look = { 0 };

	if (remote_look(project, &look, err) < 0 ||
	    trees_compare(project, REF_BASE, look.tree, NULL, &all, err) < 0)
		return -1;
	*files = all.count;
	for (size_t i = 0; i < look.inner.count; i++)
		strings_add(inner, look.inner.item[i]);
	for (size_t i = 0; i < look.tips.count; i++) {
		char *name = strchr(look.tips.item[i], ' ');

		*name++ = '\0';
		if (!is_taken(project, &look, look.tips.item[i]))
			strings_add(branches, name);
	}
	return 0;
}

static int check_all_taken(const struct project *project, struct error *err)
{
	AUTO_STRINGS struct strings branches = { 0 }, inner = { 0 };
	size_t files;

	if (survey(project, &files, &branches, &inner, err) < 0)
		return fail_within(err, "nothing was removed, since its work cannot be seen; "
					"--force removes it anyway");
	if (!files && !branches.count && !inner.count)
		return 0;
	if (files)
		printf("You have not taken its changes in %zu file%s.\n", files,
		       files == 1 ? "" : "s");
	show_paths("Only its copy has the commits of these. \"apply --commits\" keeps those of its "
		   "HEAD:",
		   &branches);
	show_paths("Only its copy has these repositories:", &inner);
	(void)fflush(stdout);
	return fail(err, "nothing was removed; take that work, or drop it with --force");
}

int project_remove(struct project *project, const struct strings *paths,
		   const struct arguments *arguments, struct error *err)
{
	const bool forced = arguments->option[OPT_FORCE];

	(void)paths;
	if (!forced && check_all_taken(project, err) < 0)
		return -1;

	const bool removed = remote_remove(project, err) == 0;
	if ((!removed && !forced) || project_delete(project, err) < 0)
		return -1;
	printf(removed ? "Removed the copy of %s. Your files are as they were\n"
		       : "The project is forgotten, but %s may still have its copy\n",
	       project->agent);
	return EXIT_YES;
}

static json_t *describe(const char *store, struct error *err)
{
	AUTO_PROJECT struct project project = PROJECT_INIT;
	AUTO_STRINGS struct strings branches = { 0 }, inner = { 0 };
	struct error problem;
	size_t files;

	if (project_open(&project, store, err) < 0)
		return NULL;
	git_distrust(project.dir);

	const bool known = survey(&project, &files, &branches, &inner, &problem) == 0;
	return json_pack("{so so so so so}", "agent", json_text(project.agent), "directory",
			 json_text(project.dir), "files", json_quantity(known ? files : UNLIMITED),
			 "branches", json_quantity(known ? branches.count : UNLIMITED), "problem",
			 known ? json_null() : json_text(problem.text));
}

static void print_row(const json_t *row)
{
	const uint64_t files = json_get_quantity(row, "files"),
		       branches = json_get_quantity(row, "branches");

	printf("%-20s  %-40s  ", json_get_text(row, "agent"), json_get_text(row, "directory"));
	if (files == UNLIMITED)
		print_tinted(TINT_BAD, "not known: %s", json_get_text(row, "problem"));
	else if (files || branches)
		print_tinted(TINT_NOTABLE, "%llu file%s%s", (unsigned long long)files,
			     files == 1 ? "" : "s", branches ? ", and commits" : "");
	else
		(void)fputs("nothing", stdout);
	putchar('\n');
}

int project_print_list(bool json, struct error *err)
{
	AUTO_STRINGS struct strings stores = { 0 };
	AUTO_JSON json_t *rows = json_array();
	const json_t *row;
	size_t index;

	if (project_list(&stores, err) < 0)
		return -1;
	for (size_t i = 0; i < stores.count; i++)
		if (json_array_append_new(rows, describe(stores.item[i], err)) < 0)
			return -1;
	if (json) {
		json_print(json_incref(rows));
		return EXIT_YES;
	}
	print_tinted(TINT_HEADING, "%-20s  %-40s  %s", "AGENT", "DIRECTORY", "WAITING");
	putchar('\n');
	json_array_foreach(rows, index, row)
		print_row(row);
	return EXIT_YES;
}
