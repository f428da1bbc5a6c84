#include "lib/store/groups.h"

#include <grp.h>
#include <strings.h>

#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/policy/keys.h"
#include "lib/sys/file.h"

/* Whether a `read` of this path could take a right to write away. */
static bool may_be_writable(const struct config *config, const char *path)
{
	for (size_t i = 0; i < config->count; i++) {
		for (size_t j = 0; j < config->sections[i].count; j++) {
			const struct value *value = &config->sections[i].values[j];

			if (value->text && value->key == &keys[KEY_WRITE] &&
			    path_within(path, value->text))
				return true;
			if (value->text && value->key == &keys[KEY_MAY_REQUEST] &&
			    strstr(value->text, "write:"))
				return true;
		}
	}
	return false;
}

static bool only_widens(const struct config *config, const struct value *value)
{
	static const enum key_id widening[] = {
		KEY_WRITE,	   KEY_DEVICE, KEY_ALLOW_SYSCALLS, KEY_ALLOW,
		KEY_ALLOW_PRIVATE, KEY_TOOLS,  KEY_CREDENTIALS,
	};

	/* An entry without text clears its list. */
	for (size_t i = 0; value->text && i < COUNT(widening); i++)
		if (value->key == &keys[widening[i]])
			return true;
	return value->text && value->key == &keys[KEY_READ] &&
	       !may_be_writable(config, value->text);
}

bool section_restricts(const struct config *config, const struct section *section)
{
	for (size_t i = 0; i < section->count; i++)
		if (!only_widens(config, &section->values[i]))
			return true;
	return section->mistake;
}

bool groups_are_local(const char *nsswitch)
{
	static const char *const local[] = { "files",	   "altfiles", "usrfiles",
					     "extrausers", "db",       "systemd" };
	AUTO_STRINGS struct strings lines = { 0 };

	text_split(nsswitch, "\n", &lines);
	for (size_t i = 0; i < lines.count; i++) {
		AUTO_STRINGS struct strings words = { 0 };
		char *line = lines.item[i];

		*strchrnul(line, '#') = '\0';
		/* Such as [NOTFOUND=return]. */
		for (char *action; (action = strchr(line, '['));)
			memset(action, ' ', strcspn(action, "]"));
		text_split(line, " \t\r:]", &words);
		if (!words.count || (strcasecmp(words.item[0], "group") != 0 &&
				     strcasecmp(words.item[0], "initgroups") != 0))
			continue;
		for (size_t j = 1; j < words.count; j++)
			if (!text_among(words.item[j], local, COUNT(local)))
				return false;
	}
	return true;
}

static bool host_has_only_local_groups(void)
{
	AUTO_FREE char *nsswitch = file_read(AT_FDCWD, "/etc/nsswitch.conf");

	return nsswitch && groups_are_local(nsswitch);
}

/* `account` may be NULL. A server that has come back since we read its groups lists it now. */
static int check_lookup(const struct section *section, const char *account, struct error *err)
{
	const struct group *group = getgrnam(section->name);

	if (!group) {
		fail(err,
		     "the group %s cannot be found, so nobody can tell whom its section restricts; "
		     "bring its directory server back, or take the section out",
		     section->name);
		return fail_at(err, &section->origin);
	}
	for (size_t i = 0; account && group->gr_mem[i]; i++) {
		if (text_equal(group->gr_mem[i], account) &&
		    text_equal(group->gr_name, section->name)) {
			fail(err,
			     "the group %s lists %s, and yet is not among its groups; check the "
			     "directory server, and log in again",
			     section->name, account);
			return fail_at(err, &section->origin);
		}
	}
	return 0;
}

int group_check_section(const struct config *config, const struct section *section,
			struct error *err)
{
	if (host_has_only_local_groups() || check_lookup(section, NULL, err) == 0)
		return 0;
	return section_restricts(config, section) ? -1 : 0;
}

int groups_check(const struct config *config, const char *account, const struct strings *groups,
		 struct error *err)
{
	for (size_t i = 0; i < config->count; i++) {
		const struct section *section = &config->sections[i];

		if (section->origin.kind != SECTION_GROUP ||
		    text_among(section->name, (const char *const *)groups->item, groups->count))
			continue;
		if (host_has_only_local_groups())
			break;
		if (section_restricts(config, section) && check_lookup(section, account, err) < 0)
			return -1;
	}
	return 0;
}
