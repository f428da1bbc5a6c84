#include "cli/accounts/adopt.h"

#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "cli/host/agent_data.h"
#include "cli/host/agent_jobs.h"
#include "cli/host/agents.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/idmap.h"
#include "lib/base/layout.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/sys/cgroup.h"
#include "lib/sys/file.h"
#include "lib/sys/presence.h"
#include "lib/sys/spawn.h"
#include "lib/sys/trusted.h"

static bool is_system_account(uid_t uid)
{
	uint64_t least = 1000;

	file_number(AT_FDCWD, "/etc/login.defs", "UID_MIN", &least);
	return uid == 0 || uid < least || uid == NOBODY_ID;
}

static int check_powers(const struct account *account, struct error *err)
{
	/* Each of these is root, or a short step from it. */
	static const char *const powerful[] = {
		"root",	  "sudo", "wheel",	 "admin",  "disk",
		"shadow", "lxd",  "incus-admin", "docker", "libvirt"
	};
	AUTO_FREE char *rules = NULL;
	struct error ignored;

	for (size_t i = 0; i < account->groups.count; i++)
		if (account->gids[i] == 0 ||
		    text_among(account->groups.item[i], powerful, COUNT(powerful)))
			return fail(err, "%s is an administrator: it is in the group %s",
				    account->name, account->groups.item[i]);
	if (spawn_run(ARGV("sudo", "--list", "--other-user", account->name), &rules, &ignored) ==
		    0 &&
	    strstr(rules, "may run"))
		return fail(err, "%s is an administrator: it has rules in sudoers", account->name);
	return 0;
}

/* Taking such an account over would end the other's processes, or move the other's files. */
static int check_alone(const struct account *account, bool has_home, struct error *err)
{
	int result = 0;

	setpwent();
	for (const struct passwd *other; result == 0 && (other = getpwent());)
		if (!text_equal(other->pw_name, account->name) &&
		    (other->pw_uid == account->uid ||
		     (has_home && path_within(other->pw_dir, account->home))))
			result = fail(err, "%s shares its uid or its home with %s", account->name,
				      other->pw_name);
	endpwent();
	return result;
}

static bool owns_home(const struct account *account)
{
	struct stat status;

	return lstat(account->home, &status) == 0 && S_ISDIR(status.st_mode) &&
	       status.st_uid == account->uid;
}

int adopt_check(const struct account *account, bool local, struct error *err)
{
	AUTO_FREE char *above = xstrdup(account->home);
	AUTO_FREE char *ours = agent_home(account->name);
	AUTO_FREE char *real = realpath(account->home, NULL);
	const bool has_home = owns_home(account);
	struct statx home;

	if (is_system_account(account->uid))
		return fail(err, "%s is a system account", account->name);
	if (check_powers(account, err) < 0 || check_alone(account, has_home, err) < 0)
		return -1;
	if (!local && !text_equal(account->shell, JAILSH_PATH))
		return fail(err, "%s is a directory's account; set its shell to %s there first",
			    account->name, JAILSH_PATH);
	if (has_home && statx(AT_FDCWD, account->home, 0, 0, &home) == 0 &&
	    home.stx_attributes & STATX_ATTR_MOUNT_ROOT)
		return fail(
			err,
			"%s is a mount point, and cannot be moved; copy it to a plain directory",
			account->home);
	if (has_home && agent_check_no_mounts(account->home, err) < 0)
		return -1;
	if (real && !has_home && !text_equal(real, ours))
		return fail(
			err,
			"%s is not a directory that %s owns; give it a home of its own, or none",
			account->home, account->name);
	if ((has_home || !local) && (!path_up(above) || file_check_trusted(above, err) < 0))
		return fail_within(err, "the home of %s", account->name);
	return 0;
}

/* As the account itself, one call signals all of its processes, and no fork can outrun it. */
static int end_processes(const struct account *account, struct error *err)
{
	const pid_t killer = fork();
	struct error ignored;
	int status = -1;

	if (killer == 0)
		_exit(setresuid(account->uid, account->uid, account->uid) < 0 ||
		      (kill(-1, SIGKILL) < 0 && errno != ESRCH));
	if (killer < 0 || waitpid(killer, &status, 0) < 0 || status != 0)
		return fail(err, "cannot end the processes of %s", account->name);
	/* This also finds what runs under its subordinate ids. */
	if (file_exists(SYSTEMD_MARK)) {
		AUTO_FREE char *slice = xformat("user-%u.slice", account->uid);

		spawn_run(ARGV("loginctl", "disable-linger", account->name), NULL, &ignored);
		spawn_run(ARGV("systemctl", "stop", slice), NULL, &ignored);
	}
	return 0;
}

static int set_jobs_aside(const struct account *account, struct error *err)
{
	AUTO_FREE char *dir = xformat("%s/%s", ADOPTED_DIR, account->name);
	AUTO_STRINGS struct strings jobs = { 0 };

	if (agent_list_jobs(account, &jobs, err) < 0)
		return -1;
	for (size_t i = 0; i < jobs.count; i++) {
		if (dir_ensure(ADOPTED_DIR, 0700, err) < 0 || dir_ensure(dir, 0700, err) < 0 ||
		    spawn_run(ARGV("mv", "--backup=numbered", "-t", dir, "--", jobs.item[i]), NULL,
			      err) < 0)
			return -1;
		printf("Moved %s to %s\n", jobs.item[i], dir);
	}
	return 0;
}

/* To another filesystem it is copied, and the original is kept under another name. */
static int move_home(const struct account *account, const char *workspace, struct error *err)
{
	AUTO_FREE char *partial = xformat("%s/.adopting-%s", WORK_DIR, account->name);
	AUTO_FREE char *kept = xformat("%s.adopted", account->home);

	if (renameat2(AT_FDCWD, account->home, AT_FDCWD, workspace, RENAME_NOREPLACE) == 0)
		return 0;
	if (errno != EXDEV)
		return fail_errno(err, "move %s to %s", account->home, workspace);
	if (file_exists(kept) || file_exists(workspace))
		return fail(err, "%s is in the way", file_exists(kept) ? kept : workspace);
	if (agent_delete_tree(partial, err) < 0 ||
	    spawn_run(ARGV("cp", "-aT", "--", account->home, partial), NULL, err) < 0)
		return -1;
	if (rename(account->home, kept) < 0)
		return fail_errno(err, "move %s to %s", account->home, kept);
	if (rename(partial, workspace) < 0)
		return fail_errno(err, "move %s to %s", partial, workspace);
	printf("Copied %s to the workspace; delete %s when you are content.\n", account->home,
	       kept);
	return 0;
}

int adopt(const struct account *account, bool local, struct error *err)
{
	AUTO_FREE char *workspace = agent_workspace(account->name);
	AUTO_FREE char *home = agent_home(account->name);
	struct stat status;

	/* In the group and without a record, it can no longer log in or start a job. */
	if (spawn_run(ARGV("gpasswd", "--add", account->name, AGENT_GROUP), NULL, err) < 0 ||
	    agent_mask_manager(account->uid, true, err) < 0 || end_processes(account, err) < 0 ||
	    set_jobs_aside(account, err) < 0 ||
	    (owns_home(account) && move_home(account, workspace, err) < 0))
		return -1;
	if (local)
		return spawn_run(ARGV("usermod", "--shell", JAILSH_PATH, "--home", home, "--",
				      account->name),
				 NULL, err);
	/* The directory's entry is not ours to change, so its path must lead to our home. */
	if (!text_equal(account->home, home) && lstat(account->home, &status) < 0 &&
	    symlink(home, account->home) < 0)
		return fail_errno(err, "link %s to %s", account->home, home);
	return 0;
}
