/* project apply and project undo. */
#include <stdio.h>

#include "cli/project/actions.h"
#include "cli/project/hunks.h"
#include "cli/project/move.h"
#include "cli/project/remote.h"
#include "cli/project/show.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/report.h"
#include "lib/base/text.h"
#include "lib/sys/memfile.h"

/* What she has seen does not depend on the agent, so it can be applied while that is stopped. */
static void mention_news(const struct project *project, const struct strings *paths)
{
	AUTO_DIFFERENCES struct differences news = { 0 };
	AUTO_LOOK struct look look = { 0 };
	struct error err;

	(void)fflush(stdout);
	if (remote_look(project, &look, &err) < 0 ||
	    trees_compare(project, REF_SEEN, look.tree, paths, &news, &err) < 0)
		report("whether %s has changed more is not known: %s", project->agent, err.text);
	else if (news.count)
		printf("%s has changes in %zu file%s that you have not seen, which were left out. "
		       "Run: agentjail project diff %s\n",
		       project->agent, news.count, news.count == 1 ? "" : "s", project->agent);
}

/* The first that she lacks, or that leads to the commit, so that no commit on one is lost.
 * Allocated. */
static char *choose_branch(const struct project *project, const char *head, struct error *err)
{
	AUTO_FREE char *name = xstrdup(project->agent);

	for (char *c = name; *c; c++)
		*c = (char)(strchr("\\:@.", *c) ? '-' : *c);
	for (unsigned number = 1;; number++) {
		AUTO_FREE char *ref = xformat(number > 1 ? "refs/heads/agentjail/%s-%u"
							 : "refs/heads/agentjail/%s",
					      name, number);
		AUTO_FREE char *state = git_line(
			project, HER_GIT("for-each-ref", "--format=x%(worktreepath)", ref), err);

		if (!state)
			return NULL;
		if (!state[0] ||
		    (!state[1] &&
		     git_run(project, HER_GIT("merge-base", "--is-ancestor", ref, head), err) == 0))
			return xstrdup(ref);
	}
}

/* A commit can hold what the agent has since taken out of its files, and so out of the diff. */
static int mention_unseen(const struct project *project, const char *head, struct error *err)
{
	AUTO_FREE char *start = git_line(
		project, (struct git_call){ ARGV("merge-base", REF_GIVEN, head), .tolerated = 1 },
		err);
	AUTO_DIFFERENCES struct differences committed = { 0 }, later = { 0 };
	AUTO_STRINGS struct strings both = { 0 };

	if (!start ||
	    trees_compare(project, start[0] ? start : REF_GIVEN, head, NULL, &committed, err) < 0 ||
	    trees_compare(project, head, REF_SEEN, NULL, &later, err) < 0)
		return -1;
	/* Both are sorted. */
	for (size_t i = 0, j = 0; i < committed.count && j < later.count;) {
		const int order = strcmp(committed.item[i].path, later.item[j].path);

		if (order == 0)
			strings_add(&both, later.item[j].path);
		i += order <= 0;
		j += order >= 0;
	}
	show_paths("On that branch, these differ from what you have seen:", &both);
	return 0;
}

static int keep_commits(const struct project *project, struct error *err)
{
	AUTO_FREE char *head = git_resolve(project, REF_SEEN "^1", err);
	AUTO_FREE char *newest =
		head && head[0]
			? git_line(project, GIT("rev-list", "-n", "1", head, "--not", REF_GIVEN),
				   err)
			: NULL;

	if (!head || (head[0] && !newest))
		return -1;
	if (!newest || !newest[0])
		return printf("%s had no commit of its own when you looked\n", project->agent);

	/* Her repository lacks the commits that we have made, and may have dropped those that she
	 * lent. */
	AUTO_FREE char *lent = git_resolve(project, REF_LENT, err);
	AUTO_FREE char *known =
		lent && lent[0] &&
				git_run(project,
					HER_GIT("merge-base", "--is-ancestor", lent, "HEAD"),
					err) == 0
			? git_line(project,
				   (struct git_call){ ARGV("merge-base", lent, head),
						      .tolerated = 1 },
				   err)
			: xstrdup("");
	AUTO_FREE char *revisions = xformat(known && known[0] ? "%s\n^%s\n" : "%s\n", head, known);
	AUTO_CLOSE int pack = memfile_make(NULL, 0);
	if (pack < 0)
		return fail_errno(err, "pack the commits");
	if (git_run(project,
		    (struct git_call){ ARGV("pack-objects", "-q", "--revs", "--stdout"),
				       .input = &(struct bytes){ revisions, strlen(revisions) },
				       .to = pack },
		    err) < 0 ||
	    lseek(pack, 0, SEEK_SET) < 0 ||
	    git_run(project,
		    (struct git_call){ ARGV("index-pack", "--stdin"), .place = IN_HERS,
				       .from = pack },
		    err) < 0)
		return -1;

	AUTO_FREE char *ref = choose_branch(project, head, err);
	if (!ref || git_run(project, HER_GIT("update-ref", ref, head), err) < 0)
		return -1;
	printf("Its commits are on the branch %s\n", ref + strlen("refs/heads/"));
	return mention_unseen(project, head, err);
}

static int tell_outcome(const struct project *project, const struct move *move)
{
	printf("Changed %zu of your files. To undo that, run: agentjail project undo %s %s\n",
	       move->files, project->agent, move->id);
	show_paths("These have conflicts. Each has both versions, between markers or in a second "
		   "file with a ~:",
		   &move->conflicts);
	return move->conflicts.count ? EXIT_NO : EXIT_YES;
}

static int check_paths(const struct project *project, const struct strings *paths,
		       struct error *err)
{
	for (size_t i = 0; i < paths->count; i++) {
		AUTO_DIFFERENCES struct differences some = { 0 };

		if (trees_compare(project, REF_BASE, REF_SEEN,
				  &(struct strings){ paths->item + i, 1 }, &some, err) < 0)
			return -1;
		if (!some.count)
			return fail(err,
				    "you have seen no change in %.200s that is still to be taken; "
				    "run: agentjail project diff %s",
				    paths->item[i], project->agent);
	}
	return 0;
}

int project_apply(struct project *project, const struct strings *paths,
		  const struct arguments *arguments, struct error *err)
{
	AUTO_FREE char *seen = git_resolve(project, REF_SEEN, err);
	AUTO_DIFFERENCES struct differences all = { 0 }, taken = { 0 };
	int status = EXIT_YES;

	if (!seen || !seen[0])
		return seen ? fail(err,
				   "only what you have seen is applied; first run: agentjail "
				   "project diff %s",
				   project->agent)
			    : -1;
	if (arguments->option[OPT_COMMITS] && !project->is_repository)
		return fail(err,
			    "%s is no repository, so it can have no branch; leave out --commits",
			    project->dir);
	if (check_paths(project, paths, err) < 0 ||
	    trees_compare(project, REF_BASE, seen, paths, &all, err) < 0)
		return -1;

	AUTO_FREE char *chosen = arguments->option[OPT_PATCH]
					 ? hunks_choose(project, seen, &all, err)
					 : trees_take(project, REF_BASE, seen, paths, err);
	AUTO_MOVE struct move move = { REF_BASE, chosen, chosen, .label = "agent" };
	if (!chosen || trees_compare(project, REF_BASE, chosen, NULL, &taken, err) < 0 ||
	    (taken.count && move_make(project, &move, err) < 0))
		return -1;
	if (taken.count)
		status = tell_outcome(project, &move);
	else
		puts("No file to change");
	if (arguments->option[OPT_COMMITS] && keep_commits(project, err) < 0)
		return fail_within(err, "its commits were not kept");
	mention_news(project, paths);
	return status;
}

int project_undo(struct project *project, const struct strings *paths,
		 const struct arguments *arguments, struct error *err)
{
	AUTO_MOVE struct move move = { 0 };

	(void)paths;
	return move_undo(project, arguments->operands[2], &move, err) < 0
		       ? -1
		       : tell_outcome(project, &move);
}
