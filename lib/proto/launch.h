/* How a command reaches the jail's init: in a memory file, which passes the warden unread. */
#pragma once

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "lib/base/error.h"
#include "lib/base/string_list.h"

/* Followed by strings, each with its NUL: a command and its variables, or a tool's argv. */
struct launch_header {
	struct rlimit limits[RLIM_NLIMITS];
	mode_t umask;
};

struct launch {
	struct launch_header header;
	struct strings strings; /* at least one */
};

/* Packs this process's limits, the mask, and the strings, of which `rest` ends with NULL. */
int launch_pack(mode_t mask, const char *first, char *const *rest, struct error *err);

/* For a process that is about to exec: what it reads is never freed. */
int launch_unpack(int fd, struct launch *launch, struct error *err);
