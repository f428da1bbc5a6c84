#include "cli/host/agent_jobs.h"

#include <sys/stat.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/sys/dir.h"
#include "lib/sys/presence.h"

#define UNIT_DIR "/etc/systemd/system"

static char *manager_unit(uid_t uid)
{
	return xformat("%s/user@%u.service", UNIT_DIR, uid);
}

bool agent_manager_is_masked(uid_t uid)
{
	AUTO_FREE char *unit = manager_unit(uid);
	AUTO_FREE char *target = realpath(unit, NULL);

	return target && text_equal(target, "/dev/null");
}

int agent_mask_manager(uid_t uid, bool masked, struct error *err)
{
	AUTO_FREE char *unit = manager_unit(uid);

	if (!file_exists(UNIT_DIR) || agent_manager_is_masked(uid) == masked)
		return 0;
	if ((masked ? symlink("/dev/null", unit) : unlink(unit)) < 0)
		return fail_errno(err, "%s %s", masked ? "mask" : "unmask", unit);
	return 0;
}

int agent_list_jobs(const struct account *account, struct strings *paths, struct error *err)
{
	static const char *const spools[] = {
		"/var/spool/cron", "/var/spool/cron/crontabs", "/var/spool/cron/atjobs",
		"/var/spool/at",   "/var/lib/systemd/linger",
	};

	for (size_t i = 0; i < COUNT(spools); i++) {
		AUTO_STRINGS struct strings names = { 0 };

		if (dir_list(AT_FDCWD, spools[i], &names) < 0 && errno != ENOENT)
			return fail_errno(err, "read %s", spools[i]);
		for (size_t j = 0; j < names.count; j++) {
			AUTO_FREE char *path = xformat("%s/%s", spools[i], names.item[j]);
			struct stat status;

			if (lstat(path, &status) == 0 && !S_ISDIR(status.st_mode) &&
			    (status.st_uid == account->uid ||
			     text_equal(names.item[j], account->name)))
				strings_add(paths, path);
		}
	}
	return 0;
}
