#include "cli/project/move.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "cli/project/hers.h"
#include "cli/project/rights.h"
#include "cli/project/trees.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/report.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"

/*
 * A move's record is a commit of her files after it. Its parents are her files before it, the base
 * before it, and the base after it.
 */
#define REF_UNDER_WAY "refs/agentjail/under-way"
#define REF_LAST "refs/agentjail/last"
#define REFS_DONE "refs/agentjail/done/"

static bool removes(const struct differences *all, const char *path, size_t length)
{
	for (size_t i = 0; i < all->count; i++)
		if (!all->item[i].after && strlen(all->item[i].path) == length &&
		    strncmp(all->item[i].path, path, length) == 0)
			return true;
	return false;
}

/* Something in that directory that the store does not have, or "". Allocated, or NULL. */
static char *find_unlent(const struct project *project, const char *dir, struct error *err)
{
	AUTO_FREE char *other = git_line(project, GIT("ls-files", "--others", "--", dir), err);
	AUTO_FREE char *whole = xformat("%s/%s", project->dir, dir);
	char *git = NULL;

	if (!other || other[0])
		return other ? xstrdup(other) : NULL;
	/* git lists no .git, and would delete one. */
	if (spawn_run(ARGV("find", whole, "-name", ".git", "-printf", "%p", "-quit"), &git, err) ==
	    0)
		return git;
	free(git);
	return NULL;
}

/* git would overwrite a file that she ignores, and would go on after failing to remove one. */
static int check_room(const struct project *project, int top, const struct differences *all,
		      const struct difference *one, struct error *err)
{
	const char *path = one->path;
	AUTO_FREE char *parent = xstrdup(".");
	struct stat status;

	for (const char *end = strchrnul(path, '/');; end = strchrnul(end + 1, '/')) {
		AUTO_FREE char *part = xstrndup(path, (size_t)(end - path));

		if (fstatat(top, part, &status, AT_SYMLINK_NOFOLLOW) < 0)
			break;
		if (*end && S_ISDIR(status.st_mode)) {
			free(parent);
			parent = xstrdup(part);
			continue;
		}

		AUTO_FREE char *other =
			S_ISDIR(status.st_mode) ? find_unlent(project, part, err) : xstrdup("");
		if (!other)
			return -1;
		if (other[0] || (!S_ISDIR(status.st_mode) &&
				 (*end ? !removes(all, part, strlen(part)) : !one->before)))
			return fail(err,
				    "your own %.200s, which was not lent, is in the way; move it, "
				    "or leave that path out",
				    other[0] ? other : part);
		break;
	}
	return faccessat(top, parent, W_OK, 0) < 0 ? fail_errno(err, "write in %.200s", parent) : 0;
}

static int conclude(const struct project *project, const char *record, struct error *err)
{
	AUTO_FREE char *text =
		xformat("update " REF_BASE " %s^3\nupdate " REF_LAST " %s\nupdate " REFS_DONE
			"%.12s %s\ndelete " REF_UNDER_WAY "\n",
			record, record, record, record);

	return git_run(project,
		       (struct git_call){ ARGV("update-ref", "--stdin"),
					  .input = &(struct bytes){ text, strlen(text) } },
		       err);
}

static int write_files(const struct project *project, const char *record,
		       const struct differences *all, struct error *err)
{
	AUTO_FREE char *before = xformat("%s^1", record);
	AUTO_RIGHTS struct rights rights = rights_note(project->dir, all);
	struct error later;

	if (git_run(project, GIT("read-tree", "-n", "-m", "-u", before, record), err) < 0 ||
	    git_set_ref(project, REF_UNDER_WAY, record, err) < 0)
		return fail_within(err, "nothing was changed");
	if (git_run(project, GIT("read-tree", "-m", "-u", before, record), err) == 0) {
		rights_restore(&rights, true);
		return conclude(project, record, err);
	}
	if (git_run(project, GIT("read-tree", "-i", "--reset", record), &later) < 0 ||
	    git_run(project, GIT("read-tree", "--reset", "-u", before), &later) < 0 ||
	    git_set_ref(project, REF_UNDER_WAY, NULL, &later) < 0)
		return fail_within(
			err,
			"that is half done; mend this, and the next project command completes it");
	rights_restore(&rights, false);
	return fail_within(err, "nothing was changed");
}

/* In a session of its own, which goes on to the end whatever becomes of us or of her terminal. */
static int write_files_apart(const struct project *project, const char *record,
			     const struct differences *all, struct error *err)
{
	struct error *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	sigset_t every, before;
	int status = -1;

	if (shared == MAP_FAILED)
		return fail_errno(err, "change your files");
	fail(shared, "that was cut short; the next project command completes it");
	sigfillset(&every);
	sigprocmask(SIG_BLOCK, &every, &before);

	const pid_t child = fork();
	if (child == 0)
		_exit(setsid() < 0 || write_files(project, record, all, shared) < 0);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	*err = *shared;
	munmap(shared, sizeof(*shared));
	sigprocmask(SIG_SETMASK, &before, NULL);
	return status ? -1 : 0;
}

static char *make_record(const struct project *project, const char *before, const char *after,
			 const char *base, struct error *err)
{
	/* Each has another parent, since git would drop one that repeats. */
	AUTO_FREE char *first = git_commit(project, before, ARGV(REF_BASE), err);
	AUTO_FREE char *third = first ? git_commit(project, base, ARGV(first), err) : NULL;

	return third ? git_commit(project, after, ARGV(first, REF_BASE, third), err) : NULL;
}

static int carry_out(const struct project *project, struct move *move, const struct strings *named,
		     struct error *err)
{
	AUTO_CLOSE int top = open(project->dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_FREE char *before = hers_snapshot(project, named, err);
	AUTO_FREE char *after =
		before ? trees_merge(project, move->from, (struct side){ before, "yours" },
				     (struct side){ move->to, move->label }, &move->conflicts, err)
		       : NULL;
	AUTO_FREE char *record =
		after ? make_record(project, before, after, move->base, err) : NULL;
	AUTO_DIFFERENCES struct differences all = { 0 };
	AUTO_STRINGS struct strings left_out = { 0 };

	/* Now, since the move may change what she ignores. */
	if (!record || hers_note_left_out(project, &left_out, err) < 0 ||
	    trees_compare(project, before, after, NULL, &all, err) < 0)
		return -1;
	for (size_t i = 0; i < all.count; i++)
		if (check_room(project, top, &all, &all.item[i], err) < 0)
			return fail_within(err, "nothing was changed");
	text_copy(move->id, sizeof(move->id), record);
	move->files = all.count;
	return write_files_apart(project, record, &all, err);
}

int move_make(const struct project *project, struct move *move, struct error *err)
{
	return carry_out(project, move, NULL, err);
}

int move_undo(const struct project *project, const char *id, struct move *move, struct error *err)
{
	AUTO_FREE char *ref = id ? xformat(REFS_DONE "%s", id) : xstrdup(REF_LAST);
	AUTO_FREE char *record = id && id[strspn(id, "0123456789abcdef")]
					 ? xstrdup("")
					 : git_resolve(project, ref, err);
	AUTO_STRINGS struct strings unused = { 0 };

	if (!record || !record[0])
		return record ? fail(err, "there is no such apply to undo") : -1;

	AUTO_FREE char *before = xformat("%s^1", record), *old_base = xformat("%s^2", record),
		       *new_base = xformat("%s^3", record);
	AUTO_FREE char *base = trees_merge(project, new_base, (struct side){ REF_BASE, "yours" },
					   (struct side){ old_base, "earlier" }, &unused, err);
	*move = (struct move){ record, before, base, .label = "earlier" };
	/* What she has seen was a change to another base. */
	return !base || move_make(project, move, err) < 0
		       ? -1
		       : git_set_ref(project, REF_SEEN, NULL, err);
}

int move_resume(const struct project *project, struct error *err)
{
	AUTO_FREE char *record = git_resolve(project, REF_UNDER_WAY, err);
	AUTO_MOVE struct move move = { REF_UNDER_WAY "^1", REF_UNDER_WAY, REF_UNDER_WAY "^3",
				       .label = "agent" };
	AUTO_DIFFERENCES struct differences all = { 0 };
	AUTO_STRINGS struct strings written = { 0 };
	AUTO_BYTES struct bytes edits = { 0 };

	if (!record || !record[0])
		return record ? 0 : -1;
	if (trees_compare(project, move.from, move.to, NULL, &all, err) < 0)
		return -1;
	for (size_t i = 0; i < all.count; i++) {
		AUTO_FREE char *path = xformat("%s/%s", project->dir, all.item[i].path);
		struct stat status;

		/* git removes a file before it writes the new one, so that gap is no deletion of
		 * hers. */
		if (lstat(path, &status) < 0 ||
		    (S_ISREG(status.st_mode) && !status.st_size && unlink(path) == 0))
			edits_add(&edits, 0, all.item[i].id, all.item[i].path);
		else if (!all.item[i].before)
			strings_add(&written, all.item[i].path);
	}

	AUTO_FREE char *from = trees_edit(project, move.from, &edits, NULL, err);
	if (!(move.from = from) || carry_out(project, &move, &written, err) < 0)
		return fail_within(err, "complete an apply that was cut short");
	report("completed an apply that was cut short%s",
	       move.conflicts.count ? ", with conflicts; \"git status\" shows the files" : "");
	return 0;
}

void move_free(struct move *move)
{
	strings_free(&move->conflicts);
}
