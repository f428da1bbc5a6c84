/*
 * Everything that our processes say to each other: one fixed-size message per SOCK_SEQPACKET
 * packet, with a fixed number of descriptors. docs/architecture.md shows who says what.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

#include "lib/error.h"
#include "lib/layout.h"
#include "lib/net_judge.h"
#include "lib/request.h"

/*
 * Changes with any message that can pass between two releases, as when a login joins a jail that
 * is older than an upgrade. A new type goes at the end and needs no new version.
 */
#define PROTOCOL_VERSION 1

/* A warden that has no jail by then dies. */
#define BUILD_SECONDS 50

#define MESSAGE_FDS_MAX 8
#define COMMAND_LOG_MAX 4096
#define RECORDING_MAX ((uint64_t)32 * 1024 * 1024)
#define CHANNELS_MAX 256
#define GROUPS_MAX 64
#define LABEL_MAX 128
#define PROXY_PASSWORD_MAX 1025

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
	/* From the warden to the broker, which answers MSG_RULES with MSG_OK, and back. */
	MSG_BROKER,
	MSG_RULES,
	MSG_NET_DENIED,
	MSG_NET_CONNECTION,
	/* Between the warden and a thread of the init: see jailsh/deputy.c. */
	MSG_LISTENER,
	MSG_DEPUTE,
	/* From the admin's command, at a jail's door. The answer is JSON. */
	MSG_ADMIN,
	/* From a warden to a new one, which answers as a warden does to jailsh. */
	MSG_TOOL,
	/* From the warden to jailsh, ahead of MSG_PTY; and from jailsh, for `max_output`. */
	MSG_RECORD,
	MSG_OVERFLOW,
	/* To the BPF loader and to the keeper, and back. */
	MSG_WATCH,
	MSG_WATCHING,
	MSG_KEEP,
	MSG_KEPT,
	/* The deputy's answer to MSG_DEPUTE. */
	MSG_DEPUTED,
	/*
	 * To the coverer, which answers the rules with MSG_OK, and back. The deputy gets the rules
	 * too.
	 */
	MSG_COVER,
	MSG_COVER_RULES,
	MSG_COVER_PLACE,
	/*
	 * From the keeper, around its reading of the files. The first also goes to the coverer. It
	 * is answered with MSG_OK.
	 */
	MSG_PAUSE,
	MSG_RESUME,
	MSG_TYPE_END,
};

/* The descriptors that come with the messages of these names. */
enum { ENTRY_CGROUP, ENTRY_NETWORK, ENTRY_VESTIBULE, ENTRY_LIFELINE, ENTRY_FDS };
enum {
	PLAN_ROOT,
	PLAN_GUARD,
	PLAN_FILTER,
	PLAN_MODES,
	PLAN_LANDLOCK,
	PLAN_VARIABLES,
	PLAN_DEPUTY,
	PLAN_FDS
};
enum { RUN_STDIN, RUN_STDOUT, RUN_STDERR, RUN_LAUNCH, RUN_FDS };
enum { BROKER_ROOT, BROKER_RESOLVER, BROKER_LISTENER, BROKER_NAMES, BROKER_GATE, BROKER_FDS };
enum { COVER_MOUNTS, COVER_INIT, COVER_OPENS, COVER_FDS };
enum { RECORD_FILE, RECORD_SECRETS, RECORD_FDS };
enum { WATCH_CGROUP, WATCH_RULES, WATCH_FDS };
enum { WATCHING_EVENTS, WATCHING_LOSSES, WATCHING_FDS };

enum mac { MAC_NONE, MAC_APPARMOR, MAC_SELINUX };

enum plan_flag {
	PLAN_HAS_LANDLOCK = 1 << 0,
	PLAN_TOOL = 1 << 1,   /* its one command is an argv, and gets no variable of the session */
	PLAN_SINGLE = 1 << 2, /* no shell, and no exec after the first */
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
	char shell[256]; /* empty for none */
	char banner[256];
};

struct login {
	char account[ACCOUNT_NAME_MAX];
	char service[64];
	char source[256];
	uint32_t authenticated; /* only then is the key known */
	char key[8192];		/* "TYPE BASE64", or empty */
};

/* For the audit log alone. What is run travels in the launch, which root never reads. */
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

struct tool_call {
	char account[ACCOUNT_NAME_MAX];
	char caller[16]; /* the jail */
	uint32_t confirmed;
	struct request request;
};

enum keeper_task {
	KEEPER_HISTORY,
	KEEPER_RESOLVE,
	KEEPER_SNAPSHOT,
	KEEPER_RESTART, /* a snapshot of a new workspace, which no earlier rollback concerns */
	KEEPER_ROLLBACK,
	KEEPER_RESTORE,
};

/* The paths that `state` names come in a memory file. */
struct keeper_order {
	enum keeper_task task;
	uint32_t uid, gid, base;
	uint32_t json, progress;
	uint32_t group_count;
	uint32_t groups[GROUPS_MAX];
	char account[ACCOUNT_NAME_MAX];
	char workspace[256];
	char revision[256];
	char cause[256]; /* a snapshot's message, or a rollback's revision as the admin wrote it */
};

struct kept {
	uint32_t changed, unfinished;
	char commit[48], before[48];
	struct error problem;
	struct error left_out; /* what the commit lacks, or empty */
};

struct broker_plan {
	uint64_t max_connections;
	uint32_t id;	     /* of its user and group */
	uint16_t proxy_port; /* 0 without a proxy */
	char proxy[NET_NAME_MAX];
	char proxy_password[PROXY_PASSWORD_MAX];
};

/* A lookup or a connection. What is not known is zero. */
struct net_event {
	uint64_t sent, received, duration_ms;
	struct address address;
	enum net_verdict verdict;
	int32_t error;
	uint32_t proxied;
	uint16_t port, proxy_status;
	char name[NET_NAME_MAX];
	char server_name[NET_NAME_MAX];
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
		uint32_t later; /* the login's key decides which jail it gets */
		struct deputy_call deputed;
		int32_t error; /* `channel` has the id of the call */
		struct cover_plan cover;
		struct cover_place place;
		struct request request;
		struct tool_call tool;
		struct keeper_order keep;
		struct kept kept;
		uint32_t pid_namespace;
		struct broker_plan broker;
		struct net_event net_event;
		uint64_t bandwidth; /* the rules themselves are in a memory file */
		int32_t signal;
	};
	/* Not sent as data. */
	int fds[MESSAGE_FDS_MAX];
	unsigned fd_count;
};

/* SOCK_SEQPACKET sockets at a path. Neither blocks. */
int socket_listen(const char *path);
int socket_connect(const char *path);

/*
 * One packet of any content, with up to MESSAGE_FDS_MAX descriptors. Those received go to `holder`.
 */
int packet_send(int socket, const struct iovec *data, size_t count, const int *fds,
		size_t fd_count);
ssize_t packet_receive(int socket, struct iovec data, struct message *holder, int *flags);

/* Sends as many of message->fds as the type has. Never raises SIGPIPE. */
int message_send(int socket, const struct message *message);

/* Sends a message that has neither body nor descriptors. */
int message_send_bare(int socket, enum message_type type);

/* Sends MSG_REFUSED or MSG_NOTICE. */
int message_send_text(int socket, enum message_type type, uint64_t channel, const char *text);

/* For a process that cannot go on: sends MSG_REFUSED with "WHAT: errno's text", and exits. */
__attribute__((noreturn)) void message_give_up(int socket, const char *what);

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
