#include "cli/report/files.h"

#include <fcntl.h>
#include <grp.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#include "cli/host/agents.h"
#include "cli/host/caller.h"
#include "cli/log/events.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json.h"
#include "lib/base/layout.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/base/unescape.h"
#include "lib/policy/access.h"
#include "lib/policy/grant_parse.h"
#include "lib/policy/self_running.h"
#include "lib/store/account_policy.h"
#include "lib/store/hidden.h"
#include "lib/store/owner.h"
#include "lib/store/share.h"
#include "lib/sys/installed.h"
#include "lib/sys/search.h"

#define SEARCH_SECONDS 20
#define FILES_MAX 200000

struct search {
	const struct account *account;
	const struct access *access;
	double since, until;
	json_t *files, *incomplete;
};

/* The ctime, since no process can set that back. */
__attribute__((noreturn)) static void become_find(const struct search *search, int top, int output)
{
	const struct account *account = search->account;
	char *const argv[] = { "find",
			       ".",
			       "-xdev",
			       "-newerct",
			       xformat("@%.3f", search->since),
			       "-printf",
			       "%y %C@ %P\\0",
			       NULL };
	const char *find = path_search("find", SYSTEM_PATH);
	const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);

	alarm(SEARCH_SECONDS);
	if (find && fchdir(top) == 0 && setgroups(account->groups.count, account->gids) == 0 &&
	    setgid(account->gid) == 0 && setuid(account->uid) == 0 &&
	    dup2(nowhere, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
	    dup2(nowhere, STDERR_FILENO) >= 0)
		execve(find, argv, (char *const[]){ "LC_ALL=C", NULL });
	_exit(127);
}

static json_t *describe(const char *path, const char *change, time_t when)
{
	return json_pack("{so so ss sb}", "path", json_text(path), "last", event_format_time(when),
			 "change", change, "runs_by_itself",
			 text_equal(change, "changed") && runs_by_itself(path));
}

/*
 * A directory that has changed while nothing in it has was made, or has lost a name. `dirs` has
 * those that are so as far as we have read.
 */
static void note(const struct search *search, const char *place, const char *record, json_t *dirs)
{
	char *rest = NULL;
	const double when = record[0] ? strtod(record + 1, &rest) : 0;

	if (!rest || *rest != ' ' || when > search->until)
		return;

	AUTO_FREE char *path = xformat("%s%s%s", place, rest[1] ? "/" : "", rest + 1);
	AUTO_FREE char *parent = xstrdup(path);
	if (access_path(search->access, path) == REACH_HIDDEN)
		return;
	if (rest[1] && path_up(parent))
		json_object_del(dirs, parent);
	if (record[0] == 'd')
		json_object_set_new_nocheck(dirs, path, describe(path, "directory", (time_t)when));
	else
		json_array_append_new(search->files, describe(path, "changed", (time_t)when));
}

/* `top` is -1 if it could not be opened. `place` is its path in the jail. */
static void search_in(const struct search *search, int top, const char *place)
{
	AUTO_JSON json_t *dirs = json_object();
	AUTO_FREE char *record = NULL;
	int ends[2], status = -1;
	size_t size = 0;
	const char *path;
	json_t *dir;

	if (top >= 0 && pipe2(ends, O_CLOEXEC) == 0) {
		const pid_t child = fork();

		if (child == 0)
			become_find(search, top, ends[1]);
		close(ends[1]);

		FILE *found = fdopen(ends[0], "r");
		while (found &&
		       json_array_size(search->files) + json_object_size(dirs) < FILES_MAX &&
		       getdelim(&record, &size, '\0', found) > 0)
			note(search, place, record, dirs);
		if (found)
			(void)fclose(found);
		if (child > 0)
			TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	}
	json_object_foreach(dirs, path, dir)
		json_array_append(search->files, dir);
	if (status)
		json_array_append_new(search->incomplete, json_text(place));
}

static void search_share(const struct search *search, const char *path)
{
	struct error ignored;
	AUTO_CLOSE int top = share_open(path, true, search->account->name, &ignored);
	struct stat status;

	if (fstat(top, &status) < 0 || S_ISDIR(status.st_mode))
		search_in(search, top, path);
	else if ((double)status.st_ctime + 1 > search->since &&
		 (double)status.st_ctime <= search->until)
		json_array_append_new(search->files, describe(path, "changed", status.st_ctime));
}

/* What it could write under a grant counts too. */
static void search_shares(const struct search *search, const json_t *grants)
{
	const struct setting *write = &search->access->policy->settings[KEY_WRITE];
	AUTO_STRINGS struct strings paths = { 0 };
	const json_t *grant;
	size_t index;

	for (size_t i = 0; i < write->count; i++)
		strings_add(&paths, write->values[i]->text);
	json_array_foreach(grants, index, grant) {
		AUTO_FREE char *text = xstrdup(json_get_text(grant, "grant"));
		AUTO_GRANT struct grant given = { 0 };
		struct error ignored;

		text_unescape(text);
		if (grant_parse(text, &given, &ignored) == 0 && given.kind == GRANT_WRITE &&
		    (!caller_owner() || owner_check_reach(caller_owner(), &given, &ignored) == 0))
			strings_add(&paths, given.subject);
	}
	strings_sort(&paths);
	for (size_t i = 0; i < paths.count; i++) {
		bool inner = false;

		for (size_t j = 0; j < i; j++)
			inner = inner || path_within(paths.item[i], paths.item[j]);
		if (!inner)
			search_share(search, paths.item[i]);
	}
}

int files_report(const char *name, double since, double until, json_t *report, struct error *err)
{
	AUTO_ACCOUNT struct account account = { 0 };
	AUTO_CONFIG struct config config = { 0 };
	AUTO_POLICY struct policy policy = { 0 };
	AUTO_ACCESS struct access access = { 0 };
	AUTO_FREE char *workspace = agent_workspace(name);
	const struct search search = {
		&account, &access, since, until, json_array(), json_array()
	};

	json_object_set_new(report, "files", search.files);
	json_object_set_new(report, "files_incomplete", search.incomplete);
	if (account_load_policy(name, &account, &config, &policy, err) < 0 ||
	    access_open(&access, &policy, name, installed_read, err) < 0 ||
	    hidden_add_aliases(&access, name, err) < 0)
		return -1;

	AUTO_CLOSE int top = open(workspace, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (top >= 0 || errno != ENOENT)
		search_in(&search, top, access.home);
	search_shares(&search, json_object_get(report, "grants"));
	return 0;
}
