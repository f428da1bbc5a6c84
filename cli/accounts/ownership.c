#include "cli/accounts/ownership.h"

#include <fcntl.h>
#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <string.h>

#include "cli/host/agent_drop_in.h"
#include "cli/host/agents.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/quantity.h"
#include "lib/policy/owners.h"
#include "lib/store/config_files.h"
#include "lib/store/pace.h"
#include "lib/sys/dir.h"
#include "lib/sys/presence.h"

#define NAME_MOST 32
/* Each agent uses up a uid and a range of ids for good. */
#define ADDS_AT_ONCE 50
#define ADD_COST_SECONDS 3600

/* Whatever the host has under that name was meant for another. */
static int check_name(const struct config *config, const struct account *person, const char *name,
		      struct error *err)
{
	static const char *const dirs[] = { ACCOUNTS_DIR, HOMES_DIR,   WORK_DIR,
					    REMOVED_DIR,  ADOPTED_DIR, GIVEN_DIR };
	AUTO_FREE char *drop_in = agent_config_file(name);
	AUTO_FREE char *history = agent_history(name);
	struct account_record record = { 0 };
	size_t count;

	if (name[0] < 'a' || name[0] > 'z' || strlen(name) > NAME_MOST ||
	    name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-")])
		return fail(err,
			    "use up to %d small letters, digits, _ and -, and start with a letter",
			    NAME_MOST);
	if (account_record_read(name, &record, err) < 0)
		return -1;
	if (record.removed && record.added_by == person->uid)
		return fail(err,
			    "your earlier %s is still kept; to delete it, run: agentjail remove "
			    "--purge %s",
			    name, name);

	bool taken = getpwnam(name) || getgrnam(name) || file_exists(drop_in) ||
		     file_exists(history) || config_find(config, SECTION_ACCOUNT, name, &count) ||
		     config_find(config, SECTION_GROUP, name, &count);
	for (size_t i = 0; i < COUNT(dirs); i++) {
		AUTO_FREE char *path = xformat("%s/%s", dirs[i], name);

		taken = taken || file_exists(path);
	}
	return taken ? fail(err, "the name %s is taken; choose another, such as %s-%s", name,
			    person->name, name)
		     : 0;
}

/* One that is removed still has its files. */
static int count_added(const struct account *person, uint64_t *count, struct error *err)
{
	AUTO_STRINGS struct strings names = { 0 };
	struct account_record record;
	struct error ignored;

	if (dir_list(AT_FDCWD, ACCOUNTS_DIR, &names) < 0)
		return fail_errno(err, "read %s", ACCOUNTS_DIR);
	for (size_t i = 0; i < names.count; i++)
		*count += account_record_read(names.item[i], &record, &ignored) > 0 &&
			  record.added_by == person->uid;
	return 0;
}

/* The first of her groups that has that profile, and room. Allocated, or NULL. */
static char *choose_group(const struct config *config, const struct account *person,
			  const char *profile, struct error *err)
{
	AUTO_STRINGS struct strings groups = { 0 };
	uint64_t added = 0;

	if (count_added(person, &added, err) < 0)
		return NULL;
	owners_groups(config, &person->groups, &groups);
	if (groups.count && profile)
		fail(err, "none of your groups has the profile %.60s; leave out --profile",
		     profile);
	else
		fail(err,
		     "to add agents, you must be in the group of an [owners GROUP]; ask an admin");
	for (size_t i = 0; i < groups.count; i++) {
		AUTO_POLICY struct policy terms = { 0 };

		if (policy_resolve_owners(config, groups.item[i], &terms, err) < 0)
			return NULL;
		if (profile && strcasecmp(profile, policy_value(&terms, KEY_PROFILE)->text) != 0)
			continue;
		if (added < policy_number(&terms, KEY_MAX_AGENTS))
			return xstrdup(groups.item[i]);
		fail(err,
		     "you are at max_agents = %" PRIu64
		     "; \"agentjail remove --purge NAME\" makes room",
		     policy_number(&terms, KEY_MAX_AGENTS));
	}
	return NULL;
}

char *ownership_claim(const struct account *person, const char *name, const char *profile,
		      struct error *err)
{
	AUTO_CONFIG struct config config = { 0 };

	if (config_load(&config, err) < 0)
		return NULL;

	AUTO_FREE char *group = choose_group(&config, person, profile, err);
	if (!group || check_name(&config, person, name, err) < 0)
		return NULL;

	const int64_t wait = pace_take(person->uid, "adds", ADD_COST_SECONDS,
				       ADDS_AT_ONCE * ADD_COST_SECONDS, err);
	if (wait > 0) {
		AUTO_FREE char *time = format_duration((uint64_t)wait);

		fail(err, "you have added %d agents of late; try again in %s", ADDS_AT_ONCE, time);
	}
	return wait ? NULL : owner_choice(name, person->name, group);
}
