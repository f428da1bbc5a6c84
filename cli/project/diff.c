#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "cli/common/colour.h"
#include "cli/project/actions.h"
#include "cli/project/remote.h"
#include "cli/project/show.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/json.h"
#include "lib/base/json_list.h"
#include "lib/base/text.h"
#include "lib/sys/json_output.h"

/* By her global settings alone, since her repository's may include a file of the project. */
static pid_t start_pager(const struct project *project)
{
	struct error ignored;
	AUTO_FREE char *pager = isatty(STDOUT_FILENO)
					? git_line(project,
						   (struct git_call){ ARGV("var", "GIT_PAGER"),
								      .place = IN_STORE_AS_HER },
						   &ignored)
					: NULL;
	int ends[2];

	if (!pager || text_equal(pager, "cat") || pipe(ends) < 0)
		return -1;
	if (colour_is_wanted())
		setenv("CLICOLOR_FORCE", "1", 1);

	const pid_t child = fork();
	if (child == 0) {
		(void)signal(SIGPIPE, SIG_DFL);
		setenv("LESS", "FRX", 0);
		/* A pager that she has chosen but lacks must not lose the text. */
		if (chdir("/") == 0 && dup2(ends[0], STDIN_FILENO) >= 0 && close(ends[1]) == 0)
			execl("/bin/sh", "sh", "-c", "eval \"$0\"; [ $? != 127 ] || exec cat",
			      pager, NULL);
		_exit(127);
	}
	if (child > 0)
		dup2(ends[1], STDOUT_FILENO);
	close(ends[0]);
	close(ends[1]);
	return child;
}

static void end_pager(pid_t pager, int terminal)
{
	(void)fflush(stdout);
	if (pager < 0)
		return;
	/* She may quit it before the end. */
	dup2(terminal, STDOUT_FILENO);
	clearerr(stdout);
	(void)signal(SIGINT, SIG_IGN);
	TEMP_FAILURE_RETRY(waitpid(pager, NULL, 0));
}

static int list_commits(const struct project *project, const struct look *look,
			struct strings *commits, struct error *err)
{
	AUTO_BYTES struct bytes listed = { 0 };

	if (!look->head[0])
		return 0;
	if (git_run(project,
		    (struct git_call){ ARGV("log", "-z", "--format=%h %<(100,trunc)%s", look->head,
					    "--not", REF_GIVEN),
				       .output = &listed },
		    err) < 0)
		return -1;
	FOR_EACH_RECORD(record, &listed) {
		size_t length = strlen(record);

		while (length && record[length - 1] == ' ')
			length--;
		strings_take(commits, xstrndup(record, length));
	}
	return 0;
}

/* What she has not asked to see stays as she last saw it. */
static int note_seen(const struct project *project, const struct look *look,
		     const struct strings *paths, struct error *err)
{
	AUTO_FREE char *earlier = git_resolve(project, REF_SEEN, err);
	AUTO_FREE char *tree = !earlier	      ? NULL
			       : paths->count ? trees_take(project, earlier[0] ? earlier : REF_BASE,
							   look->tree, paths, err)
					      : xstrdup(look->tree);
	AUTO_FREE char *seen = tree ? git_commit(project, tree, ARGV(look->head), err) : NULL;

	return seen ? git_set_ref(project, REF_SEEN, seen, err) : -1;
}

static json_t *texts(const struct strings *list)
{
	json_t *all = json_array();

	for (size_t i = 0; i < list->count; i++)
		json_array_append_new(all, json_text(list->item[i]));
	return all;
}

static json_t *patch_lines(const struct bytes *patch)
{
	json_t *lines = json_array();

	for (const char *line = patch->data, *end;
	     (end = memchr(line, '\n', (size_t)(patch->data + patch->size - line)));
	     line = end + 1) {
		AUTO_FREE char *text = text_escape(line, (size_t)(end - line));

		json_array_append_new(lines, json_string(text));
	}
	return lines;
}

static void print_summary(const struct project *project, const json_t *changes, size_t others,
			  const struct look *look, const struct strings *commits)
{
	const size_t count = json_array_size(changes);
	const json_t *change;
	size_t index;

	printf("%s has changed %zu file%s", project->agent, count, count == 1 ? "" : "s");
	if (others)
		printf(", and %zu outside those paths", others);
	putchar('\n');
	json_array_foreach(changes, index, change)
		show_change(change);
	show_paths("These are repositories of their own, whose files are left out:", &look->inner);
	show_paths("Its commits:", commits);
}

int project_diff(struct project *project, const struct strings *paths,
		 const struct arguments *arguments, struct error *err)
{
	const bool brief = arguments->option[OPT_STAT];
	AUTO_DIFFERENCES struct differences all = { 0 }, whole = { 0 };
	AUTO_STRINGS struct strings commits = { 0 };
	AUTO_BYTES struct bytes patch = { 0 };
	AUTO_LOOK struct look look = { 0 };

	if (remote_look(project, &look, err) < 0 ||
	    trees_compare(project, REF_BASE, look.tree, paths, &all, err) < 0 ||
	    (paths->count && trees_compare(project, REF_BASE, look.tree, NULL, &whole, err) < 0) ||
	    list_commits(project, &look, &commits, err) < 0 ||
	    (!brief && git_run(project,
			       (struct git_call){ ARGV("diff-tree", "-r", "-p", "--no-renames",
						       REF_BASE, look.tree),
						  paths, .output = &patch },
			       err) < 0) ||
	    (!brief && note_seen(project, &look, paths, err) < 0))
		return -1;

	AUTO_JSON json_t *changes = show_describe(project, &all);
	/* She may read for as long as she likes. */
	close_fd(&project->lock);
	if (arguments->option[OPT_JSON]) {
		json_print(json_pack("{sO so so so*}", "changes", changes, "repositories",
				     texts(&look.inner), "commits", texts(&commits), "patch",
				     brief ? NULL : patch_lines(&patch)));
		return EXIT_YES;
	}

	AUTO_CLOSE int terminal = dup(STDOUT_FILENO);
	const pid_t pager = start_pager(project);
	print_summary(project, changes, paths->count ? whole.count - all.count : 0, &look,
		      &commits);
	if (patch.size) {
		putchar('\n');
		show_patch(patch.data, patch.size);
	}
	end_pager(pager, terminal);
	return EXIT_YES;
}
