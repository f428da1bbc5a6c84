/* To the builder of a tool's jail. */
#pragma once

#include "lib/base/layout.h"
#include "lib/proto/request.h"

enum {
	MSG_TOOL = 24,
};

struct tool_call {
	char account[ACCOUNT_NAME_MAX];
	char caller[16]; /* the jail */
	uint32_t confirmed;
	struct request request;
};
