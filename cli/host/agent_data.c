#include "cli/host/agent_data.h"

#include <pwd.h>
#include <stdio.h>
#include <time.h>

#include "cli/host/agent_drop_in.h"
#include "cli/host/agent_jobs.h"
#include "cli/host/agents.h"
#include "cli/host/caller.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "lib/sys/file_replace.h"
#include "lib/sys/mount_table.h"
#include "lib/sys/presence.h"
#include "lib/sys/spawn.h"

int agent_check_no_mounts(const char *path, struct error *err)
{
	AUTO_MOUNT_TABLE struct mount_table mounts = { 0 };
	AUTO_FREE char *real = realpath(path, NULL);

	if (!real)
		return errno == ENOENT ? 0 : fail_errno(err, "look for %s", path);
	if (mount_table_read(&mounts) < 0)
		return fail_errno(err, "read the host's mounts");
	for (size_t i = 0; i < mounts.count; i++)
		if (path_within(mounts.entries[i].point, real) &&
		    !text_equal(mounts.entries[i].point, WORK_DIR))
			return fail(err,
				    "something is mounted at %s; unmount it, and run this again",
				    mounts.entries[i].point);
	return 0;
}

/*
 * rm walks by descriptor and follows no link, so the agent's own names cannot lead it astray. It
 * cannot tell a bind mount of the same filesystem.
 */
int agent_delete_tree(const char *path, struct error *err)
{
	if (agent_check_no_mounts(path, err) < 0)
		return -1;
	return spawn_run(ARGV("rm", "-rf", "--one-file-system", "--", path), NULL, err);
}

static int keep_copy(const char *path, const char *dir, struct error *err)
{
	AUTO_FREE char *copy = xformat("%s%s", dir, strrchr(path, '/'));
	AUTO_FREE char *text = file_read(AT_FDCWD, path);

	if (!text)
		return errno == ENOENT ? 0 : fail_errno(err, "read %s", path);
	return file_replace(copy, text, 0600, err);
}

int agent_make_workspace(const struct account *account, const char *path, struct error *err)
{
	AUTO_FREE char *owner = xformat("%u:%u", account->uid, account->gid);

	if (mkdir(path, 0700) < 0)
		return fail_errno(err, "make %s", path);
	if (file_exists("/etc/skel") &&
	    spawn_run(ARGV("cp", "-RP", "--preserve=mode", "/etc/skel/.", path), NULL, err) < 0)
		return -1;
	if (chmod(path, 0700) < 0)
		return fail_errno(err, "close %s", path);
	return spawn_run(ARGV("chown", "-Rh", owner, path), NULL, err);
}

char *agent_make_aside(const char *name, struct error *err)
{
	AUTO_FREE char *parent = xformat("%s/%s", REMOVED_DIR, name);
	const time_t now = time(NULL);
	char day[16] = "";
	struct tm parts;

	if (gmtime_r(&now, &parts))
		(void)strftime(day, sizeof(day), "%Y-%m-%d", &parts);
	if (dir_ensure(REMOVED_DIR, 0700, err) < 0 || dir_ensure(parent, 0700, err) < 0)
		return NULL;

	AUTO_FREE char *dir = xformat("%s/%s-XXXXXX", parent, day);
	if (mkdtemp(dir))
		return xstrdup(dir);
	fail_errno(err, "make a directory in %s", parent);
	return NULL;
}

int agent_set_aside(const char *name, unsigned with, struct error *err)
{
	AUTO_FREE char *workspace = agent_workspace(name);
	AUTO_FREE char *authorized = agent_keys_file(name);
	AUTO_FREE char *config = agent_config_file(name);
	AUTO_FREE char *history = agent_history(name);

	if (!agent_config_is_ours(name))
		with &= ~(unsigned)WITH_CONFIG;
	if (!file_exists(workspace) && !file_exists(authorized) && !file_exists(history) &&
	    !(with & WITH_CONFIG))
		return 0;

	AUTO_FREE char *dir = agent_make_aside(name, err);
	if (!dir)
		return -1;
	/* The workspaces may be on a filesystem of their own. */
	if (file_exists(history) && spawn_run(ARGV("mv", "--", history, dir), NULL, err) < 0)
		return -1;

	AUTO_FREE char *moved = xformat("%s/workspace", dir);
	if (keep_copy(authorized, dir, err) < 0 ||
	    (with & WITH_CONFIG && keep_copy(config, dir, err) < 0))
		return -1;
	if (rename(workspace, moved) < 0 && errno != ENOENT)
		return fail_errno(err, "move %s", workspace);
	printf("Set the data of %s aside in %s\n", name, dir);
	return agent_delete_data(name, with & WITH_CONFIG, err);
}

int agent_delete_data(const char *name, unsigned with, struct error *err)
{
	AUTO_STRINGS struct strings paths = { 0 };

	strings_take(&paths, agent_home(name));
	if (with & WITH_CONFIG && agent_config_is_ours(name))
		strings_take(&paths, agent_config_file(name));
	strings_take(&paths, agent_workspace(name));
	strings_take(&paths, agent_history(name));
	strings_take(&paths, xformat("%s/%s", STOPPED_DIR, name));
	strings_take(&paths, xformat("%s/%s", REVOKED_DIR, name));
	strings_take(&paths, xformat("%s/%s", LEARNED_DIR, name));
	strings_take(&paths, xformat("%s/%s", STATE_PROBLEMS_DIR, name));
	strings_take(&paths, xformat("%s/%s", LAST_JAILS_DIR, name));
	strings_take(&paths, xformat("%s/%s", GIVEN_DIR, name));
	strings_take(&paths, xformat("%s/%s", PLACES_DIR, name));
	if (with & WITH_EARLIER) {
		strings_take(&paths, xformat("%s/%s", REMOVED_DIR, name));
		strings_take(&paths, xformat("%s/%s", ADOPTED_DIR, name));
	}
	/* They belong with the audit log, which no owner can take from. */
	if (with & WITH_EARLIER && !caller_owner())
		strings_take(&paths, xformat("%s/%s", RECORDINGS_DIR, name));
	for (size_t i = 0; i < paths.count; i++)
		if (agent_check_no_mounts(paths.item[i], err) < 0)
			return fail_within(err, "nothing was deleted");
	for (size_t i = 0; i < paths.count; i++)
		if (agent_delete_tree(paths.item[i], err) < 0)
			return -1;
	return 0;
}

int agent_delete_record(const char *name, struct error *err)
{
	AUTO_FREE char *record = xformat("%s/%s", ACCOUNTS_DIR, name);

	return file_remove(record, err);
}

int agent_delete_account(const char *name, struct error *err)
{
	const int local = agent_is_local(name, err);
	const struct passwd *entry = getpwnam(name);

	if (local < 0)
		return -1;

	/* A directory's account stays in the group, and without a record is refused. */
	if (entry && local) {
		const uid_t uid = entry->pw_uid;

		if (spawn_run(ARGV("userdel", "--", name), NULL, err) < 0 ||
		    agent_mask_manager(uid, false, err) < 0)
			return -1;
	}
	return agent_delete_record(name, err);
}
