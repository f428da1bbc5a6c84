/* project add and project sync: from the lender to the agent. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "cli/project/actions.h"
#include "cli/project/hers.h"
#include "cli/project/remote.h"
#include "cli/project/show.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/report.h"
#include "lib/sys/file.h"
#include "lib/sys/file_replace.h"

/* Trees hold the files' bytes as they are, and no attribute of the project's chooses a program. */
#define ATTRIBUTES                                                                                 \
	"* -filter -text -eol -ident -working-tree-encoding !diff !merge !conflict-marker-size\n"
#define LEFT_OUT_SHOWN 12

static void tell_progress(const char *step)
{
	if (isatty(STDERR_FILENO))
		(void)fprintf(stderr, "%s\n", step);
}

static int find_repository(struct project *project, struct error *err)
{
	AUTO_FREE char *own = xformat("%s/.git", project->dir);
	AUTO_FREE char *top = git_line(project, HER_GIT("rev-parse", "--show-toplevel"), err);

	if (!top)
		return strstr(err->text, "not a git repository") && access(own, F_OK) < 0 ? 0 : -1;
	/* Its history, and its rules for what is ignored, are those of the whole. */
	if (!text_equal(top, project->dir))
		return fail(err, "%s is within the repository %s; lend that", project->dir, top);

	AUTO_FREE char *common = git_line(
		project, HER_GIT("rev-parse", "--path-format=absolute", "--git-common-dir"), err);
	if (common && path_within(common, project->dir) && !path_within(common, own))
		return fail(err,
			    "its repository is %s, among its files; lend a work tree beside that",
			    common);
	project->is_repository = true;
	return common ? 0 : -1;
}

/* With hard links where it can, so that her own `git gc` takes nothing from the store. */
static int make_store(struct project *project, struct error *err)
{
	AUTO_FREE char *info = xformat("%s/info", project->store),
		       *attributes = xformat("%s/attributes", info);

	if (find_repository(project, err) < 0 ||
	    git_run(project,
		    project->is_repository
			    ? HER_GIT("clone", "-q", "--bare", "--template=", "--", project->dir,
				      project->store)
			    : HER_GIT("init", "-q", "--bare", "--template=", "--", project->store),
		    err) < 0)
		return -1;
	return dir_ensure(info, 0700, err) < 0 ? -1
					       : file_replace(attributes, ATTRIBUTES, 0600, err);
}

/* Her HEAD, which it brings into the store, or "". Allocated, or NULL. */
static char *fetch_head(const struct project *project, struct error *err)
{
	AUTO_FREE char *head =
		project->is_repository
			? git_line(project,
				   (struct git_call){ ARGV("rev-parse", "-q", "--verify", "HEAD"),
						      .place = IN_HERS, .tolerated = 1 },
				   err)
			: xstrdup("");

	if (!head || !head[0])
		return head ? xstrdup("") : NULL;
	if (git_run(project,
		    (struct git_call){ ARGV("fetch", "-q", "--no-tags", "--no-recurse-submodules",
					    "--update-shallow", project->dir,
					    "+HEAD:refs/agentjail/lent"),
				       .place = IN_STORE_AS_HER },
		    err) < 0)
		return NULL;
	return git_resolve(project, REF_LENT, err);
}

/* Without a user, a password or a query, any of which can be a token. NULL for one on her own disk.
 */
static char *public_url(const char *url)
{
	const char *host = strstr(url, "://") ? strstr(url, "://") + strlen("://") : NULL;
	const char *at = host ? memrchr(host, '@', strcspn(host, "/")) : NULL;

	if (!host)
		return url[strcspn(url, ":/")] == ':' && !strstr(url, "::") &&
				       !strchr(strchr(url, ':'), '@')
			       ? xstrdup(url)
			       : NULL;
	if (text_after(url, "file:") || (!at && strchr(host, '@')))
		return NULL;

	const bool keeps_user =
		at && text_after(url, "ssh:") && !memchr(host, ':', (size_t)(at - host));
	const char *rest = at && !keeps_user ? at + 1 : host;
	return xformat("%.*s%.*s", (int)(host - url), url, (int)strcspn(rest, "?#"), rest);
}

/* Returns whether a URL had something that stays behind. */
static bool add_remotes(const struct project *project, char **lines)
{
	AUTO_BYTES struct bytes remotes = { 0 };
	struct error none;
	bool stripped = false;

	if (project->is_repository)
		git_run(project,
			(struct git_call){ ARGV("config", "-z", "--local", "--get-regexp",
						"^remote\\..*\\.url$"),
					   .place = IN_HERS, .output = &remotes },
			&none);

	AUTO_STRINGS struct strings names = { 0 };
	FOR_EACH_RECORD(record, &remotes) {
		const char *url = strchr(record, '\n');
		AUTO_FREE char *name =
			url ? xstrndup(record + strlen("remote."),
				       (size_t)(url - record) - strlen("remote..url"))
			    : NULL;
		AUTO_FREE char *plain = url ? public_url(url + 1) : NULL;

		if (!plain || strpbrk(name, " \t") || strchr(plain, '\n') ||
		    text_among(name, (const char *const *)names.item, names.count))
			continue;
		strings_add(&names, name);
		stripped = stripped || !text_equal(plain, url + 1);
		xappend(lines, "remote %s %s\n", name, plain);
	}
	return stripped;
}

/* Where her history is cut off. */
static void add_shallow(const struct project *project, char **lines)
{
	AUTO_FREE char *path = xformat("%s/shallow", project->store);
	AUTO_FREE char *shallow = file_read(AT_FDCWD, path);
	AUTO_STRINGS struct strings ends = { 0 };

	text_split(shallow ? shallow : "", "\n", &ends);
	for (size_t i = 0; i < ends.count; i++)
		xappend(lines, "shallow %s\n", ends.item[i]);
}

/* Without these, the agent's git would see changes where hers sees none, and commit them. */
static int add_checkout(const struct project *project, char **lines, struct error *err)
{
	AUTO_BYTES struct bytes settings = { 0 }, files = { 0 };
	AUTO_STRINGS struct strings each = { 0 };

	if (git_run(project,
		    (struct git_call){ ARGV("config", "--get-regexp",
					    "^core\\.(autocrlf|eol|filemode)$", "^[A-Za-z01]+$"),
				       .place = IN_HERS, .output = &settings, .tolerated = 1 },
		    err) < 0 ||
	    git_run(project,
		    (struct git_call){ ARGV("ls-files", "-t"), .place = IN_HERS, .output = &files },
		    err) < 0)
		return -1;
	text_split(settings.data, "\n", &each);

	const size_t count = each.count;
	text_split(files.data, "\n", &each);

	AUTO_BYTES struct bytes more = { 0 };
	for (size_t i = 0; i < each.count; i++) {
		AUTO_FREE char *line = i < count ? xformat("config %s\n", each.item[i])
				       : each.item[i][0] == 'S'
					       ? xformat("sparse - %s\n", each.item[i])
					       : xstrdup("");

		bytes_add(&more, line, strlen(line));
	}
	xappend(lines, "%.*s", (int)more.size, more.data ? more.data : "");
	return 0;
}

/* The tags within her history. */
static int add_history(const struct project *project, const char *head, char **lines,
		       char **revisions, struct error *err)
{
	AUTO_STRINGS struct strings tags = { 0 };
	AUTO_BYTES struct bytes listed = { 0 };

	if (git_run(project,
		    (struct git_call){ ARGV("for-each-ref", "--format=%(objectname) %(refname)",
					    "--merged", head, "refs/tags"),
				       .output = &listed },
		    err) < 0)
		return -1;
	text_split(listed.data, "\n", &tags);
	for (size_t i = 0; i < tags.count; i++) {
		xappend(lines, "ref %s\n", tags.item[i]);
		xappend(revisions, "%.*s\n", (int)strcspn(tags.item[i], " "), tags.item[i]);
	}
	add_shallow(project, lines);
	return add_checkout(project, lines, err);
}

static void say_what_stayed(const struct project *project, const struct strings *left_out)
{
	const struct strings first = { left_out->item, MIN(left_out->count, LEFT_OUT_SHOWN) };

	show_paths("These stayed behind, as ignored, likely secrets or repositories of their own:",
		   &first);
	if (left_out->count > first.count)
		printf("  and %zu more\n", left_out->count - first.count);
	if (left_out->count)
		printf("To lend one, run: agentjail project sync %s PATH\n", project->agent);
}

/* It goes on while we read her files, which takes about as long. Returns the process that sends it.
 */
static pid_t send_history(const struct project *project, const char *head, bool *stripped,
			  struct error *err)
{
	AUTO_FREE char *format = git_line(project, GIT("rev-parse", "--show-object-format"), err);
	AUTO_FREE char *branch =
		project->is_repository
			? git_line(project,
				   (struct git_call){ ARGV("symbolic-ref", "-q", "--short", "HEAD"),
						      .place = IN_HERS, .tolerated = 1 },
				   err)
			: xstrdup("");
	AUTO_FREE char *lines = xstrdup(""), *revisions = xformat(head[0] ? "%s\n" : "%s", head);

	if (!format || !branch ||
	    (head[0] && add_history(project, head, &lines, &revisions, err) < 0))
		return -1;
	*stripped = add_remotes(project, &lines);

	const pid_t child = fork();
	if (child != 0)
		return child < 0 ? fail_errno(err, "send the history") : child;
	if (remote_send(project, ARGV("add", format, branch[0] ? branch : "main"), lines, revisions,
			err) == 0)
		_exit(0);
	report("%s", err->text);
	_exit(1);
}

static int send_files(const struct project *project, const char *head, const char *tree,
		      struct error *err)
{
	AUTO_FREE char *given = git_commit(project, tree, ARGV(head), err);

	if (!given || git_set_ref(project, REF_GIVEN, given, err) < 0 ||
	    git_set_ref(project, REF_BASE, given, err) < 0)
		return -1;

	AUTO_FREE char *lines = xformat("ref %s " REF_GIVEN "\n", given);
	AUTO_FREE char *revisions = xformat(head[0] ? "%s\n^%s\n" : "%s\n%s", given, head);
	return remote_send(project, ARGV("fill", given, project->is_repository ? head : given),
			   lines, revisions, err);
}

static int lend(struct project *project, const struct strings *paths, struct strings *left_out,
		bool *stripped, struct error *err)
{
	AUTO_FREE char *head = make_store(project, err) < 0 ? NULL : fetch_head(project, err);
	const pid_t sender = head ? send_history(project, head, stripped, err) : -1;
	struct error later;
	int status = -1;

	if (sender < 0)
		return -1;

	AUTO_FREE char *tree = hers_snapshot(project, paths, err);
	const bool read = tree && hers_note_named(project, paths, err) == 0 &&
			  hers_note_left_out(project, left_out, err) == 0;
	if (TEMP_FAILURE_RETRY(waitpid(sender, &status, 0)) < 0 || status != 0)
		return fail(err, "nothing was lent");
	if (read && send_files(project, head, tree, err) == 0 && project_record(project, err) == 0)
		return 0;
	remote_remove(project, &later);
	return -1;
}

static bool is_partial(const struct project *project)
{
	struct error ignored;

	return git_run(project,
		       HER_GIT("config", "--get-regexp", "^remote\\..*\\.promisor$", "true"),
		       &ignored) == 0;
}

/* Ctrl-C ends our children, and we stay to clear away what they have begun. */
static void outlive(int number)
{
	(void)number;
}

int project_add(struct project *project, const struct strings *paths,
		const struct arguments *arguments, struct error *err)
{
	AUTO_STRINGS struct strings left_out = { 0 };
	struct error later;
	bool stripped = false;

	(void)arguments;
	(void)signal(SIGINT, outlive);
	tell_progress("Reading your files, and sending the history");
	if (lend(project, paths, &left_out, &stripped, err) < 0) {
		project_delete(project, &later);
		return is_partial(project) ? fail_within(err, "a partial clone lacks old files; "
							      "lend one made without --filter")
					   : -1;
	}
	printf("%s now has its own ~/%s. To review its changes, run in yours: agentjail project "
	       "diff %s\n",
	       project->agent, basename(project->dir), project->agent);
	say_what_stayed(project, &left_out);
	if (project->is_repository)
		printf("Your hooks, your git configuration%s and your other branches are not "
		       "lent.\n",
		       stripped ? ", the credentials in remote URLs" : "");
	return EXIT_YES;
}

int project_sync(struct project *project, const struct strings *paths,
		 const struct arguments *arguments, struct error *err)
{
	AUTO_STRINGS struct strings conflicts = { 0 }, left_out = { 0 };
	AUTO_DIFFERENCES struct differences all = { 0 };
	AUTO_LOOK struct look look = { 0 };

	(void)arguments;
	tell_progress("Reading your files, and the agent's");

	AUTO_FREE char *head =
		remote_look(project, &look, err) < 0 ? NULL : fetch_head(project, err);
	AUTO_FREE char *tree = head ? hers_to_send(project, paths, &left_out, err) : NULL;
	AUTO_FREE char *given = tree ? git_commit(project, tree, ARGV(head, REF_GIVEN), err) : NULL;
	AUTO_FREE char *merged =
		given ? trees_merge(project, REF_BASE, (struct side){ look.tree, "agent" },
				    (struct side){ tree, "lender" }, &conflicts, err)
		      : NULL;
	AUTO_FREE char *result =
		merged ? git_commit(project, merged, ARGV(given, look.commit), err) : NULL;
	if (!result || trees_compare(project, look.tree, merged, NULL, &all, err) < 0)
		return -1;

	/* The agent's index has the repositories within its files too, and keeps them. */
	AUTO_FREE char *from = git_commit(project, look.tree, ARGV(look.commit), err);
	if (!from)
		return -1;

	AUTO_FREE char *lines = xformat("ref %s " REF_GIVEN "\n", given);
	AUTO_FREE char *revisions =
		xformat("%s\n%s\n^%s\n^" REF_GIVEN "\n", result, from, look.commit);
	add_shallow(project, &lines);
	if (remote_send(project, ARGV("sync", from, result, head), lines, revisions, err) < 0 ||
	    git_set_ref(project, REF_SEEN, NULL, err) < 0 ||
	    git_set_ref(project, REF_BASE, given, err) < 0 ||
	    git_set_ref(project, REF_GIVEN, given, err) < 0 ||
	    hers_note_left_out(project, &left_out, err) < 0)
		return -1;
	printf("Changed %zu file%s in the copy of %s\n", all.count, all.count == 1 ? "" : "s",
	       project->agent);
	say_what_stayed(project, &left_out);
	show_paths("You have both changed these. Its copy has both versions, for it to resolve:",
		   &conflicts);
	return conflicts.count ? EXIT_NO : EXIT_YES;
}
