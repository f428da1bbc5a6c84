#include "cli/host/agent_drop_in.h"

#include "cli/host/agents.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"

char *profile_choice(const char *name, const char *profile)
{
	return xformat("[account %s]\nprofile = \"%s\"\n", name, profile);
}

char *owner_choice(const char *name, const char *owner, const char *group)
{
	return xformat("[account %s]\nowner = \"%s\"\nowners_group = \"%s\"\n", name, owner, group);
}

static bool config_is_as_written(const char *name, bool for_owner)
{
	AUTO_FREE char *path = agent_config_file(name);
	AUTO_FREE char *text = file_read(AT_FDCWD, path);
	AUTO_STRINGS struct strings parts = { 0 };

	text_split(text ? text : "", "\"", &parts);
	if (parts.count != (for_owner ? 5 : 3))
		return false;

	AUTO_FREE char *ours = for_owner ? owner_choice(name, parts.item[1], parts.item[3])
					 : profile_choice(name, parts.item[1]);
	return text && text_equal(text, ours);
}

bool agent_config_is_a_profile(const char *name)
{
	return config_is_as_written(name, false);
}

bool agent_config_is_ours(const char *name)
{
	return config_is_as_written(name, false) || config_is_as_written(name, true);
}
