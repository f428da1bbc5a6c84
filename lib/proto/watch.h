/* What the BPF LSM program, its loader and the warden share. */
#pragma once

#include <linux/types.h>

#define WATCH_RING_SIZE (1 << 20)
#define WATCH_PATH_MAX 256 /* of what is matched, and of what is reported */
#define WATCH_ARGUMENTS_MAX 4096

enum watch_kind {
	WATCH_EXEC,
	WATCH_SENSITIVE_READ,
	WATCH_SENSITIVE_WRITE,
	WATCH_SET_ID_PROGRAM,
	WATCH_SET_ID_MODE,
	WATCH_SET_UID,
	WATCH_PTRACE,
	WATCH_BLOCKED_PATH,
	WATCH_BLOCKED_ANONYMOUS,
	WATCH_KINDS,
};

/* What becomes of an open at or beneath a path. */
enum watch_rule { RULE_REPORT = 1, RULE_REPORT_WRITES, RULE_BLOCK };

/* A path with a slash at its end, so that only whole components match. */
struct watch_key {
	__u32 bits;
	char path[WATCH_PATH_MAX];
};

/* A record ends after `length` bytes of the arguments. */
struct watch_event {
	__u32 kind;
	__u32 pid; /* on the host */
	__u32 argument_count, length;
	char path[WATCH_PATH_MAX];
	char arguments[WATCH_ARGUMENTS_MAX]; /* each with its NUL, and then maybe the environment */
};
