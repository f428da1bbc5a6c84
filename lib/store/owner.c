#include "lib/store/owner.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <shadow.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/policy/owners.h"

#define DAY_SECONDS 86400
#define TRY_MS 5000

int owner_lookup(const char *name, struct account *person, struct error *err)
{
	if (account_lookup(name, person, err) < 0)
		return -1;
	if (person->is_agent || text_equal(person->shell, JAILSH_PATH))
		return fail(err, "%s is an agent, and an agent is never an owner", name);

	const struct spwd *shadow = getspnam(name);
	if (shadow && shadow->sp_expire > 0 && shadow->sp_expire <= time(NULL) / DAY_SECONDS)
		return fail(err, "the account %s has expired", name);
	return 0;
}

static int check_person(const struct config *config, const char *name, const char *group,
			const char *agent, struct error *err)
{
	AUTO_ACCOUNT struct account person = { 0 };
	struct account_record record = { 0 };
	size_t count;

	if (owner_lookup(name, &person, err) < 0 || account_record_read(agent, &record, err) < 0)
		return -1;
	if (!group)
		return 0;
	if (record.added_by && record.added_by != person.uid)
		return fail(err, "another account than today's %s has added it", name);
	if (!config_find(config, SECTION_OWNERS, group, &count))
		return fail(err, "the configuration has no [owners %s]", group);
	if (!text_among(group, (const char *const *)person.groups.item, person.groups.count))
		return fail(err, "%s is not in the group %s", name, group);
	return 0;
}

int owner_check_standing(const struct config *config, const struct policy *policy,
			 const char *agent, struct error *err)
{
	const char *owner = policy_name(policy, KEY_OWNER);

	if (!owner ||
	    (owner[0] == '%' ? getgrnam(owner + 1) || !fail(err, "there is no group %s", owner + 1)
			     : check_person(config, owner, policy_name(policy, KEY_OWNERS_GROUP),
					    agent, err) == 0))
		return 0;
	return fail_within(err, "%s is disabled, since it has lost its owner", agent);
}

bool owner_has(const struct config *config, const struct account *person, const char *agent)
{
	AUTO_ACCOUNT struct account account = { 0 };
	AUTO_POLICY struct policy policy = { 0 };
	struct account_record record;
	struct error ignored;

	if (account_check_name(agent, &ignored) < 0 ||
	    account_record_read(agent, &record, &ignored) <= 0)
		return false;
	if (record.removed)
		return record.added_by && record.added_by == person->uid;
	return account_lookup_agent(agent, &account, &ignored) == 0 &&
	       policy_resolve(config, agent, &account.groups, &policy, &ignored) == 0 &&
	       policy_name(&policy, KEY_OWNER) &&
	       owner_names(policy_name(&policy, KEY_OWNER), person->name, &person->groups) &&
	       owner_check_standing(config, &policy, agent, &ignored) == 0;
}

/* Returns an errno. The real uid stays root's, so that she cannot stop us. */
static int try_as(const struct account *person, const char *path, bool writing)
{
	struct stat status;

	/* A filesystem that hangs must not keep our parent's locks. */
	closefrom(0);
	if (setgroups(person->groups.count, person->gids) < 0 || setegid(person->gid) < 0 ||
	    seteuid(person->uid) < 0 || stat(path, &status) < 0)
		return errno;

	const int rights = R_OK | (writing ? W_OK : 0) | (S_ISDIR(status.st_mode) ? X_OK : 0);
	return faccessat2(AT_FDCWD, path, rights, AT_EACCESS) < 0 ? errno : 0;
}

static int await_try(pid_t child, int *status)
{
	AUTO_CLOSE int pidfd = pidfd_open(child, 0);

	errno = pidfd < 0 ? errno : ETIMEDOUT;
	if (pidfd >= 0 &&
	    TEMP_FAILURE_RETRY(poll(&(struct pollfd){ pidfd, POLLIN, 0 }, 1, TRY_MS)) > 0)
		return (int)TEMP_FAILURE_RETRY(waitpid(child, status, 0));
	kill(child, SIGKILL);
	return -1;
}

int owner_check_reach(const struct account *person, const struct grant *grant, struct error *err)
{
	const bool writing = grant->kind == GRANT_WRITE;
	int status = 0;

	if (!grant_is_path(grant))
		return 0;

	const pid_t child = fork();
	if (child == 0)
		_exit(try_as(person, grant->subject, writing));
	if (child < 0 || await_try(child, &status) < 0)
		return fail_errno(err, "try %.300s as %s", grant->subject, person->name);
	errno = WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
	return errno ? fail_errno(err,
				  "an owner gives only what she can reach, and %s cannot %s %.300s",
				  person->name, writing ? "write" : "read", grant->subject)
		     : 0;
}
