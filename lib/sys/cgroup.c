#include "lib/sys/cgroup.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"

/* Using it fails, and not as if the cgroup were absent. */
#define NOWHERE "/dev/null/the-owner-cannot-be-read"

/* The text of a link, or empty. Without an owner, CGROUP_OWNER must not come to mean CGROUP_ALL. */
static bool read_owner(enum cgroup_level level, const char *account, char *owner)
{
	AUTO_FREE char *link = xformat("%s/%s", PLACES_DIR, account);
	const int before = errno;

	memset(owner, 0, ACCOUNT_NAME_MAX + 1);
	if (readlink(link, owner, ACCOUNT_NAME_MAX) < 0 && errno != ENOENT)
		return false;
	errno = before;
	return level != CGROUP_OWNER || owner[0];
}

int cgroup_place(const char *account, const char *owner)
{
	AUTO_FREE char *link = xformat("%s/%s", PLACES_DIR, account);

	if (unlink(link) < 0 && errno != ENOENT)
		return -1;
	if (!owner)
		return 0;
	return mkdir(PLACES_DIR, 0700) < 0 && errno != EEXIST ? -1 : symlink(owner, link);
}

bool cgroup_has_level(enum cgroup_level level, const char *account)
{
	char owner[ACCOUNT_NAME_MAX + 1];

	return level != CGROUP_OWNER || !read_owner(CGROUP_ALL, account, owner) || owner[0];
}

/* As systemd escapes a name: a dash would nest the slice, and "@" marks a template. */
static void append_name(char **unit, const char *start, const char *name)
{
	xappend(unit, "%s", start);
	for (const char *c = name; *c; c++)
		xappend(unit, strchr("-@+\\% ", *c) ? "\\x%02x" : "%c", *c);
}

/* No account's name has a colon. */
static char *unit_of(enum cgroup_level level, const char *owner, const char *account,
		     const char *jail)
{
	char *unit = xstrdup("agentjail");

	if (level == CGROUP_JAIL) {
		xappend(&unit, "-%s.scope", jail);
		return unit;
	}
	if (level <= CGROUP_OWNER && owner[0])
		append_name(&unit, "-:", owner);
	if (level == CGROUP_ACCOUNT)
		append_name(&unit, "-", account);
	xappend(&unit, ".slice");
	return unit;
}

char *cgroup_unit(enum cgroup_level level, const char *account, const char *jail)
{
	char owner[ACCOUNT_NAME_MAX + 1];

	return read_owner(level, account, owner) ? unit_of(level, owner, account, jail)
						 : xstrdup(NOWHERE);
}

char *cgroup_path(enum cgroup_level level, const char *account, const char *jail)
{
	const char *root = host_cgroup_root();
	char owner[ACCOUNT_NAME_MAX + 1];

	if (!read_owner(level, account, owner))
		return xstrdup(NOWHERE);

	char *path = xstrdup(root ? root : "/sys/fs/cgroup");
	for (int above = CGROUP_ALL; above >= (int)level; above--) {
		AUTO_FREE char *unit = unit_of((enum cgroup_level)above, owner, account, jail);

		if (above != CGROUP_OWNER || owner[0])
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
