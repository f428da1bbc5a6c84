/* To a jail's coverer, and back. */
#pragma once

#include <limits.h>

#include "lib/base/idmap.h"

enum {
	MSG_COVER = 32,
	MSG_COVER_RULES, /* answered with MSG_OK once all is covered. The deputy gets them too */
	MSG_COVER_PLACE, /* from the coverer, which waits for MSG_OK */
};

enum { COVER_MOUNTS, COVER_INIT, COVER_OPENS, COVER_FDS };

/* The agent's ids, as the host knows them. */
struct cover_plan {
	uint32_t uid, gid;
	uint32_t judges_opens;
	uint32_t group_count;
	uint32_t groups[GROUPS_MAX];
};

enum cover_kind { COVER_WITH_MASK, COVER_READ_ONLY_COPY, COVER_FOR_GIT, COVER_PIN };

/* Its directory comes with it, so only the last name of the path is used to find it. */
struct cover_place {
	enum cover_kind kind;
	char path[PATH_MAX];
};
