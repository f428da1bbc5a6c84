/* Between jailsh, the warden and the init, for each command. */
#pragma once

#include <stdint.h>

#include "lib/base/error.h"
#include "lib/base/string_list.h"

enum {
	MSG_WANT_PTY = 10,
	MSG_PTY,
	MSG_RUN,
	MSG_SIGNAL,
	MSG_ACTIVE,	 /* a terminal is in use. The broker sends it too */
	MSG_NOTICE,	 /* a line for stderr */
	MSG_EXITED,	 /* without a channel, from the init: no other process is left */
	MSG_RECORD = 25, /* to jailsh, ahead of MSG_PTY */
	MSG_OVERFLOW,	 /* from jailsh: `max_output` is reached */
};

enum { MSG_TRANSFER = 80 }; /* from jailsh: struct transfer */

/*
 * Each command gets this and its channel's number as its limit on file locks. The kernel does not
 * use that limit, and every process that comes from the command inherits it.
 */
#define CHANNEL_TAG ((uint64_t)1 << 30)

#define COMMAND_LOG_MAX 4096
#define RECORDING_MAX ((uint64_t)32 * 1024 * 1024)
#define CHANNELS_MAX 256

enum { RUN_STDIN, RUN_STDOUT, RUN_STDERR, RUN_LAUNCH, RUN_FDS };
enum { RECORD_FILE, RECORD_SECRETS, RECORD_FDS };

/* For the audit log alone. What is run travels in the launch, which root never reads. */
struct command {
	uint32_t length;
	uint32_t terminal;
	uint32_t interactive;
	uint32_t sudo; /* the warden sets this for a channel from within the jail */
	char start[COMMAND_LOG_MAX];
};

/* What an sftp or scp client asks for. */
struct transfer {
	enum transfer_act {
		TRANSFER_UPLOAD,
		TRANSFER_DOWNLOAD,
		TRANSFER_REMOVE,
		TRANSFER_RENAME,
		TRANSFER_ACTS
	} act;
	char path[1024], to[1024];
};

struct outcome {
	uint64_t cpu_us;
	uint64_t peak_rss;
	int64_t status; /* as from wait() */
};

/* Fails, with advice, if the command is one that sshd forces on all who log in. */
int forced_commands_check(const struct strings *commands, const char *command, size_t length,
			  struct error *err);
