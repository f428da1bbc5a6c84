/* To the init's deputy, which makes some system calls in the caller's place, and back. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/stat.h>

enum {
	MSG_DEPUTE = 22,
	MSG_DEPUTED = 31, /* an errno, and in `channel` the id of the call */
};

enum deputy_act {
	ACT_CHMOD,
	ACT_RENAME,
	ACT_LINK,
	ACT_SYMLINK,
	ACT_UNLINK,
	ACT_RMDIR,
	ACT_MKDIR,
	ACT_MKNOD,
	ACT_TRUNCATE
};

/* A call for the deputy to make. The directory from which each path starts comes with it. */
struct deputy_call {
	uint64_t id;
	uint64_t number; /* a mode or a length */
	enum deputy_act act;
	int32_t caller; /* as the jail knows it, and so are the ids */
	uint32_t uid, gid, umask, flags;
	char paths[2][PATH_MAX];
};
