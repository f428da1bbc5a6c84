#include "cli/project/remote.h"

#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "cli/project/trees.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/layout.h"
#include "lib/base/quote.h"
#include "lib/base/report.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "lib/sys/installed.h"

/* The script comes on stdin, up to a line with a dot, so that it does not fill the audit log. */
#define READER "while IFS= read -r l && [ \"$l\" != . ]; do s=\"${s-}$l\n\"; done; eval \"$s\""
#define COMPLAINTS_MAX 20
#define TIPS_MAX 1000

struct talk {
	pid_t child, relay;
	int to, from;
};

/* What the jail writes on stderr is the agent's text. */
__attribute__((noreturn)) static void relay_complaints(const char *agent, int from)
{
	FILE *said = dup2(from, STDIN_FILENO) < 0 ? NULL : fdopen(STDIN_FILENO, "r");
	char line[512];

	closefrom(STDERR_FILENO + 1);
	for (unsigned long count = 0; said && fgets(line, sizeof(line), said); count++) {
		AUTO_FREE char *text = text_escape(line, strcspn(line, "\r\n"));

		if (count < COMPLAINTS_MAX)
			(void)fprintf(stderr, "%s: %s\n", agent, text);
	}
	_exit(0);
}

static void compose(const struct project *project, const char *const *order, struct strings *argv)
{
	const bool is_far = strchr(project->agent, '@') && !getpwnam(project->agent);
	const char *const start[] = { "sh",	"-c",
				      READER,	"agentjail-project",
				      order[0], basename(project->dir) };
	AUTO_STRINGS struct strings words = { 0 };
	AUTO_FREE char *command = xstrdup("");

	for (size_t i = 0; i < COUNT(start); i++)
		strings_add(&words, start[i]);
	while (*++order)
		strings_add(&words, *order);
	strings_add(argv, is_far ? "ssh" : CLI_PATH);
	text_split(is_far ? "-T -a -x --" : "run --as", " ", argv);
	strings_add(argv, project->agent);
	if (!is_far)
		strings_add(argv, "--");
	for (size_t i = 0; i < words.count; i++) {
		AUTO_FREE char *quoted = text_quote(words.item[i]);

		if (is_far)
			xappend(&command, " %s", quoted);
		else
			strings_add(argv, words.item[i]);
	}
	if (is_far)
		strings_add(argv, command + 1);
}

static int begin(const struct project *project, const char *const *order, struct talk *talk,
		 struct error *err)
{
	AUTO_FREE char *script = installed_read("project.sh");
	AUTO_STRINGS struct strings argv = { 0 };
	int in[2], out[2], errors[2];

	if (!script)
		return fail_errno(err, "read " DATADIR "/project.sh");
	compose(project, order, &argv);
	(void)fflush(stdout);
	if (pipe2(in, O_CLOEXEC) < 0 || pipe2(out, O_CLOEXEC) < 0 || pipe2(errors, O_CLOEXEC) < 0)
		return fail_errno(err, "reach %s", project->agent);
	*talk = (struct talk){ .child = fork(), .to = in[1], .from = out[0] };
	if (talk->child == 0) {
		(void)signal(SIGPIPE, SIG_DFL);
		if (chdir("/") == 0 && dup2(in[0], STDIN_FILENO) >= 0 &&
		    dup2(out[1], STDOUT_FILENO) >= 0 && dup2(errors[1], STDERR_FILENO) >= 0)
			execvp(argv.item[0], argv.item);
		report("run %s: %s", argv.item[0], strerror(errno));
		_exit(127);
	}
	if ((talk->relay = fork()) == 0)
		relay_complaints(project->agent, errors[0]);
	close(in[0]);
	close(out[1]);
	close(errors[0]);
	close(errors[1]);
	if (talk->child < 0 || talk->relay < 0)
		return fail_errno(err, "reach %s", project->agent);
	/* If it has failed already, end() says so. */
	(void)dprintf(talk->to, "%s.\n", script);
	return 0;
}

/* `result` is how our own part has gone. The agent's failure comes first, as the likely cause. */
static int end(const struct project *project, struct talk *talk, int result, struct error *err)
{
	int status = -1;

	close_fd(&talk->to);
	close_fd(&talk->from);
	TEMP_FAILURE_RETRY(waitpid(talk->child, &status, 0));
	TEMP_FAILURE_RETRY(waitpid(talk->relay, NULL, 0));
	if (status == 0 || (result < 0 && shell_status(status) > 128 && shell_status(status) < 254))
		return result;
	return result < 0 ? fail_within(err, "that failed in the jail of %s", project->agent)
			  : fail(err, "that failed in the jail of %s", project->agent);
}

int remote_send(const struct project *project, const char *const *order, const char *lines,
		const char *revisions, struct error *err)
{
	const struct bytes input = { (char *)revisions, strlen(revisions) };
	const bool progress = isatty(STDERR_FILENO);
	struct talk talk;

	if (begin(project, order, &talk, err) < 0)
		return -1;
	(void)dprintf(talk.to, "%s\n", lines);

	const int sent = git_run(
		project,
		(struct git_call){ ARGV("pack-objects", "--revs", "--stdout", "--delta-base-offset",
					progress ? "--all-progress" : "-q"),
				   .input = &input, .to = talk.to, .progress = progress },
		err);
	if (progress && sent == 0)
		(void)fprintf(stderr, "%s is unpacking that\n", project->agent);
	return end(project, &talk, sent, err);
}

int remote_remove(const struct project *project, struct error *err)
{
	struct talk talk;

	return begin(project, ARGV("remove"), &talk, err) < 0 ? -1 : end(project, &talk, 0, err);
}

/* A byte at a time, since git reads on from there. Allocated, or NULL. */
static char *read_line(int from)
{
	char line[512];

	for (size_t used = 0; used < sizeof(line) && read(from, line + used, 1) == 1; used++)
		if (line[used] == '\n')
			return xstrndup(line, used);
	return NULL;
}

static bool starts_with_id(const char *text, char end)
{
	const size_t length = text ? strspn(text, "0123456789abcdef") : 0;

	return (length == 40 || length == 64) && text[length] == end;
}

static int receive(const struct project *project, int from, struct look *look, struct error *err)
{
	look->commit = read_line(from);
	look->head = read_line(from);
	if (look->head && text_equal(look->head, "-"))
		look->head[0] = '\0';
	if (!starts_with_id(look->commit, '\0') || !look->head ||
	    (look->head[0] && !starts_with_id(look->head, '\0')))
		return fail(err, "it gave no answer, or its shell prints something as it starts");
	for (;;) {
		AUTO_FREE char *line = read_line(from);

		if (line && !line[0])
			break;
		if (!starts_with_id(line, ' ') || look->tips.count == TIPS_MAX)
			return fail(err, "its list of branches is malformed, or longer than %d",
				    TIPS_MAX);
		strings_add(&look->tips, line);
	}
	return git_run(project,
		       (struct git_call){ ARGV("unpack-objects", "-q", "--strict",
					       "--max-input-size=" PACK_MAX),
					  .from = from },
		       err);
}

/* A repository within the project has no files in a tree, and none is to be made of it. */
static int find_files(const struct project *project, struct look *look, struct error *err)
{
	AUTO_FREE char *commit = xformat("%s^{commit}", look->commit);
	AUTO_FREE char *head = xformat("%s^{commit}", look->head[0] ? look->head : look->commit);
	AUTO_FREE char *tree = xformat("%s^{tree}", look->commit);
	AUTO_DIFFERENCES struct differences all = { 0 };
	AUTO_BYTES struct bytes edits = { 0 };

	if (git_run(project,
		    GIT("rev-list", "--quiet", "--objects", commit, head, "--not", REF_GIVEN),
		    err) < 0 ||
	    trees_compare(project, REF_BASE, commit, NULL, &all, err) < 0)
		return -1;
	for (size_t i = 0; i < all.count; i++) {
		if (all.item[i].after != MODE_REPOSITORY)
			continue;
		strings_add(&look->inner, all.item[i].path);
		edits_add(&edits, 0, all.item[i].id, all.item[i].path);
	}
	look->tree = edits.size ? trees_edit(project, commit, &edits, NULL, err)
				: git_resolve(project, tree, err);
	return look->tree ? 0 : -1;
}

int remote_look(const struct project *project, struct look *look, struct error *err)
{
	AUTO_FREE char *given = git_resolve(project, REF_GIVEN, err);
	struct talk talk;

	if (!given || begin(project, ARGV("show", given), &talk, err) < 0)
		return -1;
	close_fd(&talk.to);
	return end(project, &talk, receive(project, talk.from, look, err), err) < 0
		       ? -1
		       : find_files(project, look, err);
}

void look_free(struct look *look)
{
	free(look->commit);
	free(look->tree);
	free(look->head);
	strings_free(&look->tips);
	strings_free(&look->inner);
}
