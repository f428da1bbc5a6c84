#include "cli/host/rights.h"

#include <fcntl.h>
#include <grp.h>
#include <string.h>
#include <sys/wait.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/store/share.h"

static bool try_as(const struct account *account, const char *top, const char *path, bool writing)
{
	AUTO_CLOSE int share = share_reach(top, account->name);
	AUTO_FREE char *rest = xformat("/%s", path + strlen(top));

	if (setgroups(account->groups.count, account->gids) < 0 || setgid(account->gid) < 0 ||
	    setuid(account->uid) < 0)
		return false;
	while (faccessat2(share, rest + strspn(rest, "/"), writing ? W_OK : R_OK, AT_EMPTY_PATH) <
	       0)
		if (errno != ENOENT || !writing || !path_up(rest))
			return errno == ENOENT || share < 0;
	return true;
}

bool rights_suffice(const struct account *account, const char *top, const char *path, bool writing)
{
	const pid_t child = fork();
	int status = -1;

	if (child == 0)
		_exit(!try_as(account, top, path, writing));
	return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}
