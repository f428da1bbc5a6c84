/* Acting under another user's ids. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Has this thread's access to files checked against these ids. */
bool set_file_ids(uid_t uid, gid_t gid);

struct file_ids {
	uid_t uid;
	gid_t gid;
	const gid_t *groups;
	size_t group_count;
};

/* For root: calls `open` with O_PATH under those ids. Exits if it cannot get its own back. */
int open_as(const struct file_ids *ids, int (*open)(int dir, const char *path, int flags), int dir,
	    const char *path);
