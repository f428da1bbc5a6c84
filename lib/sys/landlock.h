/* Landlock's numbers. The build host's headers may be older than the kernel that we run on. */
#pragma once

#include <stdint.h>

#define LANDLOCK_CREATE_RULESET_VERSION 1U
#define LANDLOCK_RULE_PATH_BENEATH 1

#define FS_EXECUTE (1ULL << 0)
#define FS_WRITE_FILE (1ULL << 1)
#define FS_READ_FILE (1ULL << 2)
#define FS_READ_DIR (1ULL << 3)
#define FS_MAKE_CHAR (1ULL << 6)
#define FS_MAKE_BLOCK (1ULL << 11)
#define FS_REFER (1ULL << 13)
#define FS_TRUNCATE (1ULL << 14)
#define FS_IOCTL_DEV (1ULL << 15)
#define FS_RESOLVE_UNIX (1ULL << 16)

#define SCOPE_ABSTRACT_UNIX_SOCKET (1ULL << 0)
#define SCOPE_SIGNAL (1ULL << 1)

/* For landlock_restrict_self(), from ABI 7: domains within this one write nothing to the audit log.
 */
#define RESTRICT_SUBDOMAINS_UNLOGGED (1U << 2)

struct ruleset_attributes {
	uint64_t handled_fs;
	uint64_t handled_net; /* ports on the jail's own loopback need no limit */
	uint64_t scoped;
};

struct __attribute__((packed)) path_beneath {
	uint64_t allowed_access;
	int32_t parent_fd;
};
