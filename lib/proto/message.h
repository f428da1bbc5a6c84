/*
 * How our processes talk: one fixed-size message in each SOCK_SEQPACKET packet, with a fixed number
 * of descriptors. Each conversation has a header of its own, with its types and their bodies.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

#include "lib/proto/broker.h"
#include "lib/proto/coverer.h"
#include "lib/proto/deputy.h"
#include "lib/proto/files.h"
#include "lib/proto/init.h"
#include "lib/proto/keep.h"
#include "lib/proto/notice.h"
#include "lib/proto/operation.h"
#include "lib/proto/proxy.h"
#include "lib/proto/task.h"
#include "lib/proto/tool_call.h"
#include "lib/proto/warden_plan.h"

/*
 * Changes with any message that can pass between two releases, as when a login joins a jail that
 * is older than an upgrade. A new type takes a free number, and needs no new version.
 */
#define PROTOCOL_VERSION 1

#define MESSAGE_FDS_MAX 48

/* Each of our programs finds the socket to whoever started it here. */
#define PARENT_FD 3

enum {
	MSG_ANY,     /* only for message_expect() */
	MSG_REFUSED, /* a line of text. It keeps its number and form in every version */
	MSG_OK,
};

#define MSG_TYPE_END 82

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
		struct serve_plan serve;
		struct request request;
		struct tool_call tool;
		struct keeper_order keep;
		struct kept kept;
		uint32_t pid_namespace;
		struct broker_plan broker;
		struct net_event net_event;
		uint64_t bandwidth; /* the rules themselves are in a memory file */
		int32_t signal;
		uint32_t uid;
		struct warden_plan warden;
		struct answer_body answer;
		struct news news;
		struct granted granted;
		struct call_notice call;
		struct program_notice program;
		struct transfer transfer;
		struct parting parting;
		struct task_order task;
		struct task_result result;
		struct piece piece;
		struct hold hold;
		struct credential_use use;
		int32_t slot; /* enum plan_fd, or -1 for a filesystem that is to be guarded */
	};
	/* Not sent as data. */
	int fds[MESSAGE_FDS_MAX];
	unsigned fd_count;
};

/* One packet of any content, with up to MESSAGE_FDS_MAX descriptors. `holder` receives those. */
int packet_send(int socket, const struct iovec *data, size_t count, const int *fds,
		size_t fd_count);
ssize_t packet_receive(int socket, struct iovec data, struct message *holder, int *flags);

/* Sends as many of message->fds as the type has. If the peer has gone: EPIPE, and no signal. */
int message_send(int socket, const struct message *message);

/* Sends a message that has neither body nor descriptors. */
int message_send_bare(int socket, uint32_t type);

/* Sends MSG_REFUSED or MSG_NOTICE. */
int message_send_text(int socket, uint32_t type, uint64_t channel, const char *text);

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
 * becomes the error. After a failure, errno is ETIMEDOUT if nothing came, and EPIPE if the peer has
 * gone.
 */
int message_expect(int socket, uint32_t type, const char *peer, int timeout_ms,
		   struct message *message, struct error *err);

/* Closes the descriptors of a received message that were not taken. */
void message_close(struct message *message);

#define AUTO_MESSAGE __attribute__((cleanup(message_close)))
