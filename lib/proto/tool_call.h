/* One run of a tool: between the caller's monitor, its warden, and the tool's new jail. */
#pragma once

#include "lib/base/layout.h"
#include "lib/proto/request.h"

enum {
	MSG_TOOL = 54,	  /* from the monitor to a new builder */
	MSG_TOOL_VERDICT, /* back: struct news. If the tool may run, the socket goes to the warden
			   */
	MSG_TOOL_PIPES,	  /* from that warden to the tool's: stdio. It is answered as jailsh is */
};

enum tool_verdict { TOOL_PERMITTED, TOOL_UNLISTED, TOOL_WRONG_ARGUMENTS, TOOL_NEEDS_APPROVAL };

struct tool_call {
	char account[ACCOUNT_NAME_MAX];
	char caller[16]; /* the jail */
	uint32_t confirmed;
	uint32_t word_count;
	char words[REQUEST_TEXT_MAX]; /* each with its NUL */
};
