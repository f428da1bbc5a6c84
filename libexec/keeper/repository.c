#include "libexec/keeper/repository.h"

#include <fnmatch.h>
#include <ftw.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/presence.h"
#include "libexec/keeper/git_error.h"

int repository_put(const char *name, const void *data, size_t length, bool durably)
{
	static const char draft[] = REPOSITORY "/agentjail-draft";
	AUTO_FREE char *path = xformat("%s/%s", REPOSITORY, name);
	AUTO_CLOSE int file = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	AUTO_CLOSE int dir = open(REPOSITORY, O_RDONLY | O_CLOEXEC);

	if (file < 0 || file_write_fd(file, data, length) < 0 || (durably && fsync(file) < 0) ||
	    rename(draft, path) < 0)
		return -1;
	return durably ? fsync(dir) : 0;
}

/* HEAD comes last, so that this starts over if it is interrupted. */
static int create(void)
{
	static const char *const dirs[] = { REPOSITORY "/objects", REPOSITORY "/refs",
					    REPOSITORY "/refs/heads" };
	static const char config[] = "[core]\n\trepositoryformatversion = 0\n\tbare = true\n";
	static const char head[] = "ref: " BRANCH "\n";

	for (size_t i = 0; i < COUNT(dirs); i++)
		if (mkdir(dirs[i], 0700) < 0 && errno != EEXIST)
			return -1;
	return repository_put("config", config, strlen(config), true) < 0
		       ? -1
		       : repository_put("HEAD", head, strlen(head), true);
}

/* We hold the lock on the whole repository, so git's own can only be left over. */
static void clear_up(void)
{
	AUTO_CLOSE int objects = open(REPOSITORY "/objects", O_PATH | O_CLOEXEC);
	AUTO_STRINGS struct strings names = { 0 };

	unlink(REPOSITORY "/" BRANCH ".lock");
	dir_list(objects, ".", &names);
	for (size_t i = 0; i < names.count; i++)
		if (text_after(names.item[i], "tmp_object_git2_"))
			unlinkat(objects, names.item[i], 0);
}

int repository_open(struct keeper *keeper, struct error *err)
{
	const bool exists = file_exists(REPOSITORY "/HEAD");

	if (!exists && keeper->order.task != KEEPER_SNAPSHOT &&
	    keeper->order.task != KEEPER_RESTART)
		return fail(err, "%s has no snapshot yet", keeper->order.account);
	if ((keeper->workspace = open(WORKSPACE, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 ||
	    (!exists && create() < 0))
		return fail_errno(err, "make the repository");
	if (keeper->order.task > KEEPER_RESOLVE)
		clear_up();
	if (git_libgit2_init() < 0 || git_repository_open_bare(&keeper->git, REPOSITORY) < 0 ||
	    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_OBJECT_CREATION, 0) < 0)
		return fail_git(err, "open the repository");
	return 0;
}

int repository_resolve(git_repository *git, const char *revision, git_oid *id, struct error *err)
{
	AUTO_OBJECT git_object *named = NULL;
	AUTO_OBJECT git_object *commit = NULL;

	if (git_revparse_single(&named, git, revision) < 0 ||
	    git_object_peel(&commit, named, GIT_OBJECT_COMMIT) < 0)
		return fail(err, "there is no revision %.60s; \"agentjail history\" lists them",
			    revision);
	*id = *git_object_id(commit);
	return 0;
}

static uint64_t size_so_far;

static int add_size(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)place;
	if (type == FTW_F && status->st_size == 0 &&
	    fnmatch(REPOSITORY "/objects/[0-9a-f][0-9a-f]/*", path, 0) == 0)
		unlink(path);
	size_so_far += type == FTW_F ? (uint64_t)status->st_blocks * 512 : 0;
	return 0;
}

uint64_t repository_survey(void)
{
	size_so_far = 0;
	nftw(REPOSITORY, add_size, 8, FTW_PHYS);
	return size_so_far;
}
