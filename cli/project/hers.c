#include "cli/project/hers.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "lib/sys/file_replace.h"
#include "lib/sys/presence.h"

/* Untracked, these stay behind even if she does not ignore them. */
#define SECRETS                                                                                    \
	".env\n.env.*\n!.env.example\n!.env.sample\n!.env.template\n*.pem\n*.key\n*.p12\nid_"      \
	"rsa\nid_ecdsa\nid_ed25519\n"                                                              \
	".netrc\n.npmrc\n.pypirc\n.git-credentials\n.ssh/\n.aws/\n"

static int list_files(const struct project *project, struct bytes *list, struct error *err)
{
	AUTO_FREE char *kept = xformat("%s/left-out", project->store);
	AUTO_FREE char *earlier = file_exists(kept) ? file_read(AT_FDCWD, kept) : xstrdup("");
	AUTO_STRINGS struct strings patterns = { 0 }, argv = { 0 };

	if (!earlier)
		return fail_errno(err, "read %s", kept);
	/* Only on the command line does a pattern beat a .gitignore that the agent has changed. */
	text_split(SECRETS, "\n", &patterns);
	text_split(earlier, "\n", &patterns);
	text_split("ls-files -z --cached --others --exclude-standard", " ", &argv);
	for (size_t i = 0; i < patterns.count; i++)
		strings_take(&argv, xformat("--exclude=%s", patterns.item[i]));
	return git_run(
		project,
		(struct git_call){ (const char *const *)argv.item,
				   .place = project->is_repository ? IN_HERS : IN_STORE_AS_HER,
				   .output = list },
		err);
}

/* Not a submodule, nor what is gone, nor what lies behind a link. */
static bool is_file(int top, const char *path)
{
	AUTO_CLOSE int file = open_beneath(top, path, O_PATH | O_NOFOLLOW);
	struct stat status;

	return file >= 0 && fstat(file, &status) == 0 &&
	       (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode));
}

char *hers_snapshot(const struct project *project, const struct strings *named, struct error *err)
{
	AUTO_CLOSE int top = open(project->dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_BYTES struct bytes list = { 0 }, files = { 0 };

	if (top < 0) {
		fail_errno(err, "open %s", project->dir);
		return NULL;
	}
	for (size_t i = 0; named && i < named->count; i++) {
		if (faccessat(top, named->item[i], F_OK, AT_SYMLINK_NOFOLLOW) < 0) {
			fail_errno(err, "open %s", named->item[i]);
			return NULL;
		}
	}
	if (git_run(project, GIT("add", "--update"), err) < 0 ||
	    list_files(project, &list, err) < 0 ||
	    (named && named->count &&
	     git_run(project,
		     (struct git_call){ ARGV("ls-files", "-z", "--others"), named,
					.output = &list },
		     err) < 0))
		return NULL;
	FOR_EACH_RECORD(path, &list)
		if (is_file(top, path))
			bytes_add_record(&files, path);
	if (git_run(project,
		    (struct git_call){ ARGV("update-index", "-z", "--add", "--replace", "--stdin"),
				       .input = &files },
		    err) < 0)
		return NULL;
	return git_line(project, GIT("write-tree"), err);
}

static void append_pattern(char **patterns, const char *path)
{
	xappend(patterns, "/");
	for (const char *c = path; *c; c++)
		xappend(patterns, *c == '\n' ? "?" : strchr("*?[\\ ", *c) ? "\\%c" : "%c", *c);
	xappend(patterns, "\n");
}

int hers_note_left_out(const struct project *project, struct strings *left_out, struct error *err)
{
	AUTO_FREE char *kept = xformat("%s/left-out", project->store);
	AUTO_FREE char *patterns = xstrdup("");
	AUTO_BYTES struct bytes list = { 0 };

	if (git_run(project,
		    (struct git_call){ ARGV("ls-files", "-z", "--others", "--directory",
					    "--no-empty-directory"),
				       .output = &list },
		    err) < 0)
		return -1;
	FOR_EACH_RECORD(path, &list) {
		strings_add(left_out, path);
		/* Beyond that, they are a build's, and would not fit on a command line. */
		if (strlen(patterns) < FILE_MAX / 8)
			append_pattern(&patterns, path);
	}
	return file_replace(kept, patterns, 0600, err);
}
