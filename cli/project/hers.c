#include "cli/project/hers.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "cli/project/trees.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/json.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "lib/sys/file_replace.h"

/* Untracked, these stay behind even if she does not ignore them. */
#define SECRETS                                                                                    \
	".env\n*.pem\n*.key\n*.p12\nid_rsa\nid_ecdsa\nid_ed25519\n.netrc\n.npmrc\n.pypirc\n"       \
	".git-credentials\n.ssh/\n.aws/\n"
#define NAMED "%s/named"

/* As patterns, the exceptions would beat her .gitignore too. */
static bool is_secret_env(const char *path)
{
	static const char *const templates[] = { ".env.example", ".env.sample", ".env.template" };

	for (const char *name = path; name; name = strchr(name, '/') ? strchr(name, '/') + 1 : NULL)
		if (text_after(name, ".env.") && !text_among(name, templates, COUNT(templates)))
			return true;
	return false;
}

/* An object with those paths as its keys, or NULL. */
static json_t *read_left_out(const struct project *project, struct error *err)
{
	AUTO_FREE char *blob = git_resolve(project, REF_LEFT_OUT, err);
	AUTO_BYTES struct bytes list = { 0 };

	if (!blob ||
	    (blob[0] &&
	     git_run(project, (struct git_call){ ARGV("cat-file", "blob", blob), .output = &list },
		     err) < 0))
		return NULL;

	json_t *paths = json_object();
	FOR_EACH_RECORD(record, &list) {
		const size_t length = strlen(record);
		AUTO_FREE char *path =
			xstrndup(record, length - (length && record[length - 1] == '/'));

		json_object_set_new_nocheck(paths, path, json_true());
	}
	return paths;
}

static bool is_within(const json_t *paths, const char *path)
{
	AUTO_FREE char *part = xstrdup(path);

	for (char *slash; !json_object_get(paths, part); *slash = '\0')
		if (!(slash = strrchr(part, '/')))
			return false;
	return true;
}

/* All that she would lend without naming it. */
static int list_files(const struct project *project, struct bytes *list, struct error *err)
{
	AUTO_JSON json_t *left_out = read_left_out(project, err);
	AUTO_STRINGS struct strings patterns = { 0 }, argv = { 0 };
	AUTO_BYTES struct bytes tagged = { 0 };

	if (!left_out)
		return -1;
	/* Only on the command line does a pattern beat a .gitignore that the agent has changed. */
	text_split(SECRETS, "\n", &patterns);
	text_split("ls-files -z -t --cached --others --exclude-standard", " ", &argv);
	for (size_t i = 0; i < patterns.count; i++)
		strings_take(&argv, xformat("--exclude=%s", patterns.item[i]));
	/* Without a repository, nothing counts as tracked. */
	if ((!project->is_repository &&
	     git_run(project,
		     (struct git_call){ ARGV("read-tree", "--empty"), .scratch_index = true },
		     err) < 0) ||
	    git_run(project,
		    (struct git_call){ (const char *const *)argv.item,
				       .place = project->is_repository ? IN_HERS : IN_STORE_AS_HER,
				       .scratch_index = !project->is_repository,
				       .output = &tagged },
		    err) < 0)
		return -1;
	FOR_EACH_RECORD(record, &tagged)
		if (strlen(record) > 2 && !(record[0] == '?' && (is_secret_env(record + 2) ||
								 is_within(left_out, record + 2))))
			bytes_add_record(list, record + 2);
	return 0;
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

/* One on each line, escaped. Allocated, or NULL. */
static char *read_named(const struct project *project, struct error *err)
{
	AUTO_FREE char *path = xformat(NAMED, project->store);
	char *lines = file_read(AT_FDCWD, path);

	if (!lines && errno != ENOENT)
		fail_errno(err, "read %s", path);
	else if (!lines)
		lines = xstrdup("");
	return lines;
}

int hers_note_named(const struct project *project, const struct strings *named, struct error *err)
{
	AUTO_FREE char *path = xformat(NAMED, project->store);
	AUTO_FREE char *lines = read_named(project, err);

	for (size_t i = 0; lines && i < named->count; i++) {
		AUTO_FREE char *line = text_escape(named->item[i], strlen(named->item[i]));

		xappend(&lines, "%s\n", line);
	}
	return lines ? file_replace(path, lines, 0600, err) : -1;
}

static bool was_named(const struct strings *lines, const char *path)
{
	AUTO_FREE char *escaped = text_escape(path, strlen(path));

	for (size_t i = 0; i < lines->count; i++)
		if (text_equal(lines->item[i], ".") || path_within(escaped, lines->item[i]))
			return true;
	return false;
}

char *hers_to_send(const struct project *project, const struct strings *named,
		   struct strings *withheld, struct error *err)
{
	AUTO_FREE char *tree = hers_snapshot(project, named, err);
	AUTO_FREE char *text =
		tree && hers_note_named(project, named, err) == 0 ? read_named(project, err) : NULL;
	AUTO_DIFFERENCES struct differences all = { 0 };
	AUTO_STRINGS struct strings lines = { 0 };
	AUTO_BYTES struct bytes list = { 0 };
	AUTO_JSON json_t *lendable = json_object();

	if (!text || list_files(project, &list, err) < 0 ||
	    trees_compare(project, REF_BASE, tree, NULL, &all, err) < 0)
		return NULL;
	text_split(text, "\n", &lines);
	FOR_EACH_RECORD(path, &list)
		json_object_set_new_nocheck(lendable, path, json_true());
	for (const struct difference *one = all.item; one < all.item + all.count; one++)
		if (one->after && !json_object_get(lendable, one->path) &&
		    !was_named(&lines, one->path))
			strings_add(withheld, one->path);
	return withheld->count ? trees_take(project, tree, REF_BASE, withheld, err) : xstrdup(tree);
}

int hers_note_left_out(const struct project *project, struct strings *left_out, struct error *err)
{
	AUTO_BYTES struct bytes list = { 0 };

	if (git_run(project,
		    (struct git_call){ ARGV("ls-files", "-z", "--others", "--directory",
					    "--no-empty-directory"),
				       .output = &list },
		    err) < 0)
		return -1;
	FOR_EACH_RECORD(path, &list)
		strings_add(left_out, path);

	AUTO_FREE char *blob = git_line(
		project, (struct git_call){ ARGV("hash-object", "-w", "--stdin"), .input = &list },
		err);
	return blob ? git_set_ref(project, REF_LEFT_OUT, blob, err) : -1;
}
