/*
 * Everything that our processes say to each other: one fixed-size message per SOCK_SEQPACKET
 * packet, with a fixed number of descriptors. docs/architecture.md shows who says what.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/error.h"
#include "lib/layout.h"

/* Changes with any structure here, and with the request that jailsh passes to the jail's init. */
#define PROTOCOL_VERSION 1

#define MESSAGE_FDS_MAX 6
#define COMMAND_LOG_MAX 4096
#define CHANNELS_MAX 256
#define GROUPS_MAX 64
#define LABEL_MAX 128

/* The warden and the jail's init find the socket to whoever started them here. */
#define PARENT_FD 3

enum message_type {
	MSG_REFUSED = 1, /* keeps its number and form in every version */
	MSG_OK,
	/* From pam_agentjail to the warden, and back. */
	MSG_OPEN,
	MSG_OPENED,
	MSG_ATTACH,
	MSG_ENTER,
	MSG_ENTRY,
	/* From a new warden to that of a live jail, with the socket to pam_agentjail. */
	MSG_JOIN,
	/* From the warden to the init, once the jail is staged. */
	MSG_PLAN,
	/* Between jailsh, the warden and the init, for each channel. */
	MSG_WANT_PTY,
	MSG_PTY,
	MSG_RUN,
	MSG_SIGNAL,
	MSG_ACTIVE,
	MSG_NOTICE,
	MSG_EXITED,
	MSG_TYPE_END,
};

/* The descriptors that come with MSG_ENTRY, MSG_PLAN and MSG_RUN. */
enum { ENTRY_CGROUP, ENTRY_NETWORK, ENTRY_VESTIBULE, ENTRY_LIFELINE, ENTRY_FDS };
enum { PLAN_ROOT, PLAN_GUARD, PLAN_FILTER, PLAN_MODES, PLAN_LANDLOCK, PLAN_VARIABLES, PLAN_FDS };
enum { RUN_STDIN, RUN_STDOUT, RUN_STDERR, RUN_REQUEST, RUN_FDS };

enum mac { MAC_NONE, MAC_APPARMOR, MAC_SELINUX };

enum plan_flag {
	PLAN_HAS_LANDLOCK = 1 << 0,
	PLAN_FILTER_INIT = 1 << 1, /* the init can work under the list, so it loads it once */
	PLAN_SINGLE = 1 << 2,	   /* no shell, and no exec after the first */
	PLAN_FORWARD_AGENT = 1 << 3,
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
	char shell[256];
	char banner[256];
};

struct login {
	char account[ACCOUNT_NAME_MAX];
	char service[64];
	char source[256];
	uint32_t authenticated; /* only then is the key known */
	char key[8192];		/* "TYPE BASE64", or empty */
};

/* For the audit log alone. What is run travels in the request, which root never reads. */
struct command {
	uint32_t length;
	uint32_t terminal;
	uint32_t interactive;
	char start[COMMAND_LOG_MAX];
};

struct outcome {
	uint64_t cpu_us;
	uint64_t peak_rss;
	int64_t status; /* as from wait() */
};

struct message {
	uint32_t version;
	uint32_t type;
	uint64_t channel; /* between the warden and the init */
	union {
		struct error text;
		struct login login;
		struct plan plan;
		struct command command;
		struct outcome outcome;
		int32_t pid;
		uint32_t later; /* the login is not refused, but its key decides which jail it gets
				 */
		int32_t signal;
	};
	/* Not sent as data. */
	int fds[MESSAGE_FDS_MAX];
	unsigned fd_count;
};

/* Sends as many of message->fds as the type has. Never raises SIGPIPE. */
int message_send(int socket, const struct message *message);

/* Sends a message that has neither body nor descriptors. */
int message_send_bare(int socket, enum message_type type);

/* Sends MSG_REFUSED or MSG_NOTICE. */
int message_send_text(int socket, enum message_type type, uint64_t channel, const char *text);

/*
 * Receives one message, whose type, size and descriptors are then known to be right and whose
 * strings end. Returns 1, or 0 at the end of the stream, or -1: EPROTO for a malformed message,
 * EPROTONOSUPPORT for another version's.
 */
int message_receive(int socket, struct message *message);

/*
 * Waits for a message of one type from `peer`, at most timeout_ms (-1: for ever). MSG_REFUSED
 * becomes the error.
 */
int message_expect(int socket, enum message_type type, const char *peer, int timeout_ms,
		   struct message *message, struct error *err);

/* Closes the descriptors of a received message that were not taken. */
void message_close(struct message *message);

#define AUTO_MESSAGE __attribute__((cleanup(message_close)))
