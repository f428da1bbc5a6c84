/* What the monitor tells the warden unasked, on a socket that the warden cannot write to. */
#pragma once

#include "lib/proto/grant_order.h"

enum {
	MSG_LOGIN = 40, /* a login is in: what TASK_LOGIN gives */
	MSG_NEWS,	/* struct news, of a request or a grant */
	MSG_GRANTED,	/* struct granted */
	MSG_TOOL_READY, /* struct news, and the socket to the tool's jail */
	MSG_CALL,	/* struct call_notice */
	MSG_CLIENT,   /* a connection that a process has got from socket(): see REQUEST_PROTOCOL */
	MSG_QUESTION, /* struct request, and the socket of the admin who asks */
	MSG_END,      /* the reason. The warden logs what it has left, and exits */
	MSG_POLICY = 64, /* a new policy copy */
	MSG_CLOSING, /* a process closes stderr: the start of struct parting, and two descriptors */
	MSG_FAILING, /* struct parting: a process exits with a failure, and waits for OP_RESUME */
};

enum { MSG_PROGRAM = 79 }; /* struct program_notice */

/* The warden's exit status if commands were still running at the end. */
#define EXIT_COMMANDS_CUT 3

enum news_kind {
	NEWS_WAITING, /* `number` is how many seconds an admin has */
	NEWS_FAILED,  /* `text` says why, and `number` may be an enum tool_verdict */
	NEWS_ENDED,   /* `text` is a line for the running commands, or empty */
};

struct news {
	char id[ID_LENGTH + 4];
	uint32_t kind, number;
	char text[ERROR_MAX];
};

struct granted {
	char id[ID_LENGTH + 4];
	uint64_t seconds;
	struct grant_order grant;
};

/* A system call that was refused, or that `mode = learn` has let through. */
struct call_notice {
	int32_t number;
	uint32_t verdict; /* enum call_verdict */
	char path[512];	  /* under `mode = learn`, the one that it looks up */
};

/* A process is about to start a program. All of this is copied from it, unchecked. */
struct program_notice {
	uint64_t tag;	  /* see CHANNEL_TAG */
	uint64_t address; /* of its argv */
	uint32_t pid, count;
	char path[512];
	char arguments[4096]; /* each with its NUL, as far as they fit */
};

/* A pidfd, the process's stderr, and its cmdline and stat in /proc. */
enum { PARTING_PROCESS, PARTING_STDERR, PARTING_ARGUMENTS, PARTING_STAT, PARTING_FDS };

struct parting {
	uint64_t call, pid;
	uint64_t has_stderr; /* otherwise that descriptor only fills its place */
	char directory[1024];
};
