#include "lib/store/stopped.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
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
