#include "lib/proto/channel.h"

#include <string.h>

#include "lib/base/layout.h"

int forced_commands_check(const struct strings *commands, const char *command, size_t length,
			  struct error *err)
{
	for (size_t i = 0; i < commands->count; i++)
		if (strlen(commands->item[i]) == length &&
		    memcmp(commands->item[i], command, length) == 0)
			return fail(
				err,
				"sshd's ForceCommand would run inside the jail, where it is no "
				"gate; use pam_exec, or put \"ForceCommand none\" under \"Match "
				"Group %s\"",
				AGENT_GROUP);
	return 0;
}
