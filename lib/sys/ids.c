#include "lib/sys/ids.h"

#include <sys/fsuid.h>

/* These two calls return only the previous id, so a second call checks the first. */
bool set_file_ids(uid_t uid, gid_t gid)
{
	setfsuid(uid);
	setfsgid(gid);
	return (uid_t)setfsuid(uid) == uid && (gid_t)setfsgid(gid) == gid;
}
