#include "cli/project/store.h"

#include <fcntl.h>
#include <sha2.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json.h"
#include "lib/base/path.h"
#include "lib/base/report.h"
#include "lib/base/unescape.h"
#include "lib/sys/dir.h"
#include "lib/sys/file_replace.h"
#include "lib/sys/json_file.h"
#include "lib/sys/presence.h"
#include "lib/sys/spawn.h"

#define RECORD "project.json"
#define RECORD_VERSION 1

static char *stores_dir(struct error *err)
{
	const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");

	if (state && state[0] == '/')
		return xformat("%s/agentjail/projects", state);
	if (home && home[0] == '/')
		return xformat("%s/.local/state/agentjail/projects", home);
	fail(err, "HOME is not set");
	return NULL;
}

static char *store_of(const char *agent, const char *dir, struct error *err)
{
	AUTO_FREE char *stores = stores_dir(err);
	AUTO_FREE char *both = xformat("%s %s", agent, dir);
	char digest[SHA256_DIGEST_STRING_LENGTH];

	return stores ? xformat("%s/%.16s.git", stores,
				SHA256Data((const uint8_t *)both, strlen(both), digest))
		      : NULL;
}

static bool is_recorded(const char *store)
{
	AUTO_FREE char *path = xformat("%s/" RECORD, store);

	return file_exists(path);
}

static int project_lock(struct project *project, struct error *err)
{
	if ((project->lock = open(project->store, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
		return fail_errno(err, "open %s", project->store);
	if (flock(project->lock, LOCK_EX | LOCK_NB) == 0)
		return 0;
	report("waiting for another command on %s", project->dir);
	return flock(project->lock, LOCK_EX) < 0 ? fail_errno(err, "lock %s", project->store) : 0;
}

int project_plan(struct project *project, const char *agent, const char *dir, struct error *err)
{
	AUTO_FREE char *stores = stores_dir(err);
	struct stat status;

	project->agent = xstrdup(agent);
	if (!(project->dir = realpath(dir, NULL)) || stat(project->dir, &status) < 0)
		return fail_errno(err, "open %s", dir);
	if (!S_ISDIR(status.st_mode))
		return fail(err, "%s is not a directory", dir);
	if (geteuid() == 0 && status.st_uid != 0)
		return fail(err, "%s is another user's, who should run this without sudo", dir);
	if (!stores || spawn_run(ARGV("mkdir", "-p", "-m", "700", "--", stores), NULL, err) < 0)
		return -1;

	AUTO_FREE char *real = realpath(stores, NULL);
	if (!real || paths_overlap(real, project->dir))
		return fail(err,
			    "%s holds your home or agentjail's own files; lend a directory in it",
			    dir);
	if (!(project->store = store_of(agent, project->dir, err)))
		return -1;
	if (mkdir(project->store, 0700) < 0 && errno != EEXIST)
		return fail_errno(err, "make %s", project->store);
	if (project_lock(project, err) < 0)
		return -1;
	if (is_recorded(project->store))
		return fail(err,
			    "%s has %s already; \"agentjail project sync %s\" brings it up to date",
			    agent, dir, agent);
	/* What an interrupted `add` has left. */
	return spawn_run(ARGV("find", project->store, "-mindepth", "1", "-delete"), NULL, err);
}

int project_record(const struct project *project, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/" RECORD, project->store);
	AUTO_JSON json_t *record = json_pack(
		"{si so so sb}", "version", RECORD_VERSION, "agent", json_text(project->agent),
		"directory", json_text(project->dir), "repository", project->is_repository);
	AUTO_FREE char *line = json_line(record);

	return file_replace(path, line, 0600, err);
}

int project_open(struct project *project, const char *store, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/" RECORD, store);
	AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC);
	AUTO_JSON json_t *record = json_read_versioned(file, path, RECORD_VERSION, err);

	if (!record)
		return -1;
	project->store = xstrdup(store);
	text_unescape(project->agent = xstrdup(json_get_text(record, "agent")));
	text_unescape(project->dir = xstrdup(json_get_text(record, "directory")));
	project->is_repository = json_is_true(json_object_get(record, "repository"));
	if (project_lock(project, err) < 0)
		return -1;
	/* We hold the lock on the whole store, so git's own can only be left over. */
	return spawn_run(ARGV("find", store, "-name", "objects", "-prune", "-o", "-name", "*.lock",
			      "-type", "f", "-exec", "rm", "-f", "{}", "+"),
			 NULL, err);
}

int project_find(struct project *project, const char *agent, const char *dir, struct error *err)
{
	AUTO_FREE char *real = realpath(dir, NULL);
	/* One that she has moved or deleted can still be removed. */
	AUTO_FREE char *path = xstrdup(real ? real : dir);

	do {
		AUTO_FREE char *store = store_of(agent, path, err);

		if (!store || is_recorded(store))
			return store ? project_open(project, store, err) : -1;
	} while (path[0] == '/' && path_up(path));
	return fail(err,
		    "%.100s has no project here; run this within one that \"agentjail project "
		    "list\" shows",
		    agent);
}

int project_list(struct strings *stores, struct error *err)
{
	AUTO_FREE char *dir = stores_dir(err);
	AUTO_STRINGS struct strings names = { 0 };

	if (!dir || (dir_list(AT_FDCWD, dir, &names) < 0 && errno != ENOENT))
		return dir ? fail_errno(err, "read %s", dir) : -1;
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *store = xformat("%s/%s", dir, names.item[i]);

		if (is_recorded(store))
			strings_add(stores, store);
	}
	return 0;
}

int project_delete(const struct project *project, struct error *err)
{
	return spawn_run(ARGV("rm", "-rf", "--", project->store), NULL, err);
}

/* By its text, since it need not exist on her side. Allocated. */
static char *make_absolute(const char *start, const char *typed)
{
	char *path = xstrdup(typed[0] == '/' ? "/" : start);
	AUTO_STRINGS struct strings names = { 0 };

	text_split(typed, "/", &names);
	for (size_t i = 0; i < names.count; i++)
		if (text_equal(names.item[i], ".."))
			path_up(path);
		else if (!text_equal(names.item[i], "."))
			xappend(&path, "%s%s", path[1] ? "/" : "", names.item[i]);
	return path;
}

int project_paths(const struct project *project, char *const *typed, struct strings *paths,
		  struct error *err)
{
	AUTO_FREE char *here = getcwd(NULL, 0);
	const char *start = here && path_within(here, project->dir) ? here : project->dir;

	for (; *typed; typed++) {
		AUTO_FREE char *path = make_absolute(start, *typed);

		if (!(*typed)[0] || !path_within(path, project->dir))
			return fail(err, "\"%.200s\" is not within %s", *typed, project->dir);
		strings_add(paths,
			    path[strlen(project->dir)] ? path + strlen(project->dir) + 1 : ".");
	}
	return 0;
}

void project_free(struct project *project)
{
	free(project->agent);
	free(project->dir);
	free(project->store);
	close_fd(&project->lock);
}
