#include "cli/project/git.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "lib/sys/memfile.h"

#define BLOCK ((size_t)65536)

void bytes_add(struct bytes *bytes, const char *data, size_t size)
{
	for (size_t blocks = bytes->data ? bytes->size / BLOCK + 1 : 0;
	     blocks <= (bytes->size + size) / BLOCK; blocks++)
		bytes->data = xgrow(bytes->data, blocks, BLOCK);
	memcpy(bytes->data + bytes->size, data, size);
	bytes->size += size;
}

void bytes_add_record(struct bytes *bytes, const char *text)
{
	bytes_add(bytes, text, strlen(text) + 1);
}

void bytes_free(struct bytes *bytes)
{
	free(bytes->data);
	*bytes = (struct bytes){ 0 };
}

void git_distrust(const char *dir)
{
	static const char *const steering[] = { "GIT_DIR",
						"GIT_WORK_TREE",
						"GIT_INDEX_FILE",
						"GIT_OBJECT_DIRECTORY",
						"GIT_COMMON_DIR",
						"GIT_NAMESPACE",
						"GIT_EXTERNAL_DIFF",
						"GIT_DIFF_OPTS",
						"GIT_CONFIG_COUNT",
						"GIT_CONFIG_PARAMETERS",
						"GIT_GLOB_PATHSPECS",
						"GIT_ICASE_PATHSPECS" };
	const char *before = getenv("PATH");
	AUTO_STRINGS struct strings entries = { 0 };
	AUTO_FREE char *path = NULL;

	for (size_t i = 0; i < COUNT(steering); i++)
		unsetenv(steering[i]);
	text_split(before ? before : "", ":", &entries);
	for (size_t i = 0; i < entries.count; i++) {
		AUTO_FREE char *real = realpath(entries.item[i], NULL);

		if (entries.item[i][0] == '/' && real && !path_within(real, dir) &&
		    !path_within(entries.item[i], dir))
			xappend(&path, "%s:", entries.item[i]);
	}
	xappend(&path, "/usr/bin");
	setenv("PATH", path, 1);
}

static void set_environment(const struct project *project, const struct git_call *call)
{
	static const char *const fixed[][2] = {
		{ "LC_ALL", "C" },
		{ "GIT_LITERAL_PATHSPECS", "1" },
		{ "GIT_NO_REPLACE_OBJECTS", "1" },
		{ "GIT_NO_LAZY_FETCH", "1" },
		{ "GIT_ALLOW_PROTOCOL", "file" },
		{ "GIT_AUTHOR_NAME", "agentjail" },
		{ "GIT_AUTHOR_EMAIL", "agentjail@localhost" },
		{ "GIT_COMMITTER_NAME", "agentjail" },
		{ "GIT_COMMITTER_EMAIL", "agentjail@localhost" },
	};

	for (size_t i = 0; i < COUNT(fixed); i++)
		setenv(fixed[i][0], fixed[i][1], 1);
	if (call->place == IN_STORE) {
		setenv("GIT_CONFIG_GLOBAL", "/dev/null", 1);
		setenv("GIT_CONFIG_NOSYSTEM", "1", 1);
	}
	if (call->scratch_index)
		setenv("GIT_INDEX_FILE", xformat("%s/scratch-index", project->store), 1);
}

/* From git 2.54, her settings can name hooks too, which core.hooksPath does not stop. */
static int disable_hooks(const struct project *project, const struct git_call *call,
			 struct error *err)
{
	static const char *const with_hooks[] = { "clone", "fetch", "update-ref" };
	AUTO_BYTES struct bytes events = { 0 };
	unsigned count = 0;

	if (call->place == IN_STORE || !text_among(call->argv[0], with_hooks, COUNT(with_hooks)))
		return 0;
	if (git_run(project,
		    (struct git_call){ ARGV("config", "-z", "--name-only", "--get-regexp",
					    "^hook\\..*\\.event$"),
				       .place = call->place, .output = &events, .tolerated = 1 },
		    err) < 0)
		return -1;
	/* By variables, since -c cannot take a name with = in it. */
	FOR_EACH_RECORD(key, &events) {
		setenv(xformat("GIT_CONFIG_KEY_%u", count),
		       xformat("%.*senabled", (int)(strlen(key) - strlen("event")), key), 1);
		setenv(xformat("GIT_CONFIG_VALUE_%u", count), "false", 1);
		setenv("GIT_CONFIG_COUNT", xformat("%u", ++count), 1);
	}
	return 0;
}

__attribute__((noreturn)) static void become_git(const struct project *project,
						 const struct git_call *call, const int *stdio)
{
	static const char *const settings[] = { "core.hooksPath=/dev/null",
						"core.fsmonitor=false",
						"core.protectHFS=true",
						"core.protectNTFS=true",
						"gc.auto=0",
						"maintenance.auto=false",
						"merge.directoryRenames=false" };
	const bool is_there = chdir(project->dir) == 0;
	struct strings argv = { 0 };
	struct error err;

	if (disable_hooks(project, call, &err) < 0) {
		(void)dprintf(stdio[2], "%s\n", err.text);
		_exit(255);
	}
	set_environment(project, call);
	strings_add(&argv, "git");
	if (call->place != IN_HERS) {
		strings_take(&argv, xformat("--git-dir=%s", project->store));
		strings_add(&argv, is_there ? "--work-tree=." : "--bare");
	}
	/* It must say where her hooks really are. */
	for (size_t i = text_equal(call->argv[0], "rev-parse"); i < COUNT(settings); i++) {
		strings_add(&argv, "-c");
		strings_add(&argv, settings[i]);
	}
	for (const char *const *word = call->argv; *word; word++)
		strings_add(&argv, *word);
	if (call->paths)
		strings_add(&argv, "--");
	for (size_t i = 0; call->paths && i < call->paths->count; i++)
		strings_add(&argv, call->paths->item[i]);
	(void)signal(SIGPIPE, SIG_DFL);
	if (dup2(stdio[0], STDIN_FILENO) >= 0 && dup2(stdio[1], STDOUT_FILENO) >= 0 &&
	    dup2(stdio[2], STDERR_FILENO) >= 0 && (is_there || call->place != IN_HERS))
		execvp("git", argv.item);
	(void)dprintf(STDERR_FILENO, "%s: %m\n",
		      is_there ? "projects need git to be installed" : project->dir);
	_exit(255);
}

static int collect(int from, struct bytes *output, struct error *err)
{
	static char block[BLOCK];

	for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(from, block, sizeof(block)))) != 0;) {
		if (got < 0)
			return fail_errno(err, "read from git");
		if (output && output->size > GIT_OUTPUT_MAX)
			return fail(err, "there is more than 256M to show; name fewer paths");
		if (output)
			bytes_add(output, block, (size_t)got);
	}
	return 0;
}

static int complain(const struct git_call *call, int errors, struct error *err)
{
	char said[ERROR_MAX] = "";
	const ssize_t length = pread(errors, said, sizeof(said) - 1, 0);

	for (ssize_t i = 0; i < length; i++)
		said[i] = (char)(said[i] != '\n' ? said[i] : i + 1 < length ? ' ' : '\0');
	return fail(err, "git %s failed: %s", call->argv[0], said);
}

int git_run(const struct project *project, struct git_call call, struct error *err)
{
	AUTO_CLOSE int input = memfile_make(call.input ? call.input->data : NULL,
					    call.input ? call.input->size : 0);
	AUTO_CLOSE int errors = memfile_make(NULL, 0);
	int ends[2], status = 0;

	if (input < 0 || errors < 0 || lseek(input, 0, SEEK_SET) < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, "run git");
	if (call.output)
		bytes_add(call.output, "", 0);

	const pid_t child = fork();
	if (child == 0)
		become_git(project, &call,
			   (const int[]){ call.from ? call.from : input,
					  call.to ? call.to : ends[1],
					  call.progress ? STDERR_FILENO : errors });
	close(ends[1]);

	const int collected =
		child < 0 ? fail_errno(err, "run git") : collect(ends[0], call.output, err);
	close(ends[0]);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	if (collected < 0)
		return -1;
	return shell_status(status) > call.tolerated ? complain(&call, errors, err)
						     : shell_status(status);
}

char *git_line(const struct project *project, struct git_call call, struct error *err)
{
	AUTO_BYTES struct bytes output = { 0 };

	call.output = &output;
	return git_run(project, call, err) < 0 ? NULL
					       : xstrndup(output.data, strcspn(output.data, "\n"));
}

char *git_resolve(const struct project *project, const char *revision, struct error *err)
{
	return git_line(
		project,
		(struct git_call){ ARGV("rev-parse", "-q", "--verify", revision), .tolerated = 1 },
		err);
}

char *git_commit(const struct project *project, const char *tree, const char *const *parents,
		 struct error *err)
{
	AUTO_STRINGS struct strings argv = { 0 };

	text_split("commit-tree -m agentjail", " ", &argv);
	for (; *parents; parents++) {
		if ((*parents)[0]) {
			strings_add(&argv, "-p");
			strings_add(&argv, *parents);
		}
	}
	strings_take(&argv, xformat("%s^{tree}", tree));
	return git_line(project, (struct git_call){ .argv = (const char *const *)argv.item }, err);
}

int git_set_ref(const struct project *project, const char *ref, const char *commit,
		struct error *err)
{
	return git_run(project,
		       commit ? GIT("update-ref", ref, commit) : GIT("update-ref", "-d", ref), err);
}
