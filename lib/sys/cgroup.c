#include "lib/sys/cgroup.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/statfs.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"

char *cgroup_unit(enum cgroup_level level, const char *account, const char *jail)
{
	char *unit = xstrdup("agentjail");

	if (level == CGROUP_JAIL) {
		xappend(&unit, "-%s.scope", jail);
		return unit;
	}
	if (level == CGROUP_ACCOUNT) {
		/*
		 * As systemd escapes them: a dash would nest the slice, and "@" marks a template.
		 */
		xappend(&unit, "-");
		for (const char *c = account; *c; c++)
			xappend(&unit, strchr("-@+\\", *c) ? "\\x%02x" : "%c", *c);
	}
	xappend(&unit, ".slice");
	return unit;
}

char *cgroup_path(enum cgroup_level level, const char *account, const char *jail)
{
	const char *root = host_cgroup_root();
	char *path = xstrdup(root ? root : "/sys/fs/cgroup");

	for (int above = CGROUP_ALL; above >= (int)level; above--) {
		AUTO_FREE char *unit = cgroup_unit((enum cgroup_level)above, account, jail);

		xappend(&path, "/%s", unit);
	}
	return path;
}

const char *host_cgroup_root(void)
{
	static const char *const places[] = { "/sys/fs/cgroup", "/sys/fs/cgroup/unified" };
	struct statfs status;

	for (size_t i = 0; i < COUNT(places); i++) {
		if (statfs(places[i], &status) < 0)
			return NULL;
		if (status.f_type == CGROUP2_SUPER_MAGIC)
			return places[i];
	}
	errno = ENOENT;
	return NULL;
}
