#include "lib/sys/mount_new.h"

#include <string.h>
#include <sys/mount.h>

#include "lib/base/cleanup.h"
#include "lib/base/string_list.h"

int mount_new(const char *type, const char *options, uint64_t attributes)
{
	AUTO_CLOSE int context = fsopen(type, FSOPEN_CLOEXEC);
	AUTO_STRINGS struct strings words = { 0 };

	if (context < 0)
		return -1;
	text_split(options, " ", &words);
	for (size_t i = 0; i < words.count; i++) {
		char *value = strchr(words.item[i], '=');

		if (value)
			*value++ = '\0';
		if (fsconfig(context, value ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG,
			     words.item[i], value, 0) < 0)
			return -1;
	}
	if (fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, (unsigned)attributes);
}
