#include "lib/store/holds.h"

#include <sys/file.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/sys/file.h"
#include "lib/sys/lock.h"

static char *hold_file(const char *account)
{
	return xformat("%s/%s", HOLDS_DIR, account);
}

int account_hold(const char *account, struct error *err)
{
	AUTO_FREE char *path = hold_file(account);

	return dir_ensure(RUN_DIR, 0700, err) < 0 || dir_ensure(HOLDS_DIR, 0700, err) < 0
		       ? -1
		       : file_lock(path, err);
}

int account_check_held(const char *account, struct error *err)
{
	AUTO_FREE char *path = hold_file(account);
	AUTO_CLOSE int hold = open(path, O_RDONLY | O_CLOEXEC);

	if (hold < 0 ? errno == ENOENT : flock(hold, LOCK_SH | LOCK_NB) == 0)
		return 0;
	if (errno == EWOULDBLOCK)
		return fail(err, "the workspace of %s is being restored; try again shortly",
			    account);
	return fail_errno(err, "look at %s", path);
}
