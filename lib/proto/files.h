/* To a share's file server, which answers with MSG_OK once it has left root. */
#pragma once

#include <limits.h>

#include "lib/base/idmap.h"

enum { MSG_SERVE = 81 };

enum {
	SERVE_DEVICE, /* /dev/fuse */
	SERVE_TOP,    /* a mount of the share that follows no link; for a file, of its directory */
	SERVE_WARDEN, /* a pidfd. The server ends when the warden does */
	SERVE_FDS,
};

struct serve_plan {
	uint32_t uid, gid, group_count, groups[GROUPS_MAX];
	struct id_set uids, gids; /* without their `ids` */
	bool writable, keeps_reserve;
	char file[NAME_MAX + 1]; /* empty for a directory */
};
