#include "lib/sys/ids.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/fsuid.h>

#include "lib/base/cleanup.h"

/* These two calls return only the previous id, so a second call checks the first. */
bool set_file_ids(uid_t uid, gid_t gid)
{
	setfsuid(uid);
	setfsgid(gid);
	return (uid_t)setfsuid(uid) == uid && (gid_t)setfsgid(gid) == gid;
}

int open_as(const struct file_ids *ids, int (*open)(int dir, const char *path, int flags), int dir,
	    const char *path)
{
	AUTO_CLOSE int found =
		setgroups(ids->group_count, ids->groups) == 0 && set_file_ids(ids->uid, ids->gid)
			? open(dir, path, O_PATH)
			: -1;
	const int problem = errno;

	if (!set_file_ids(0, 0) || setgroups(0, NULL) < 0)
		_exit(1);
	errno = problem;
	return take_fd(&found);
}
