#include "lib/store/stopped.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/store/account.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/freezer.h"
#include "lib/sys/presence.h"

int registry_check_stopped(const char *account, struct error *err)
{
	AUTO_FREE char *mark = xformat("%s/%s", STOPPED_DIR, account);
	const int stopped = file_look(mark, err);

	if (stopped > 0)
		return fail(err, "an alert has frozen %s; an admin can run: agentjail thaw %s",
			    account, account);
	return stopped;
}

int stopped_check_for_owner(const char *account, const struct registry *registry, struct error *err)
{
	struct account_record record = { 0 };

	if (registry_check_stopped(account, err) < 0 ||
	    account_record_read(account, &record, err) < 0)
		return -1;
	if (record.disabled)
		return fail(err, "an admin has disabled %s, and can run: agentjail enable %s",
			    account, account);
	for (const struct jail_entry *jail = registry->jails;
	     jail < registry->jails + registry->count; jail++) {
		if (!text_equal(jail->account, account) || cgroup_frozen(account, jail->id) == 0)
			continue;

		AUTO_JSON json_t *listing = registry_read(jail, err);
		if (!json_is_true(json_object_get(listing, FROZEN_BY_OWNER)))
			return fail(err, "an admin has frozen %s, and can run: agentjail thaw %s",
				    account, account);
	}
	return 0;
}

int registry_unstop(const char *account, struct error *err)
{
	AUTO_STRINGS struct strings names = { 0 };
	int count = 0;

	if (dir_list(AT_FDCWD, STOPPED_DIR, &names) < 0 && errno != ENOENT)
		return fail_errno(err, "read %s", STOPPED_DIR);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *mark = xformat("%s/%s", STOPPED_DIR, names.item[i]);

		if (account && !text_equal(account, names.item[i]))
			continue;
		if (unlink(mark) < 0 && errno != ENOENT)
			return fail_errno(err, "remove %s", mark);
		count++;
	}
	return count;
}
