/* From the builder to the jail's init, which then confines itself. */
#pragma once

#include "lib/base/idmap.h"
#include "lib/base/layout.h"

enum {
	MSG_PLAN = 9,
	MSG_LISTENER = 21, /* back, from its deputy: the seccomp listener */
	MSG_SETTINGS = 63, /* at a reload: struct plan again, and the variables */
};

#define LABEL_MAX 128

enum {
	PLAN_ROOT,
	PLAN_GUARD,
	PLAN_FILTER,
	PLAN_MODES,
	PLAN_LANDLOCK,
	PLAN_VARIABLES,
	PLAN_DEPUTY, /* a socket to the monitor */
	PLAN_WARDEN, /* and one for the channels */
	PLAN_FDS
};
enum plan_flag {
	PLAN_HAS_LANDLOCK = 1 << 0,
	PLAN_TOOL = 1 << 1,   /* its one command is an argv, and gets no variable of the session */
	PLAN_SINGLE = 1 << 2, /* no shell, and no exec after the first */
	PLAN_FORWARD_AGENT = 1 << 3,
	PLAN_SUDO = 1 << 4, /* the init stays the jail's root, and each command takes its own ids */
	PLAN_NESTING = 1 << 5,
	PLAN_GVISOR = 1 << 6,
	PLAN_LANDLOCK_LOGS = 1 << 7,
};

/* What the init needs to confine itself and to start commands. Ids are those seen inside. */
struct plan {
	uint64_t open_files;
	uint64_t capabilities; /* one bit each */
	uint32_t flags;
	uint32_t mac;
	uint32_t uid, gid;
	uint32_t group_count;
	uint32_t groups[GROUPS_MAX];
	char account[ACCOUNT_NAME_MAX];
	char label[LABEL_MAX];
	char shell[256]; /* empty for none */
	char banner[256];
};
