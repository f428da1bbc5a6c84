/*
 * From the warden to the monitor, and back. An operation is its number and then a body of fixed
 * size. It comes through a pipe, which can carry no descriptor. The warden then waits on a socket
 * for MSG_ANSWER, MSG_ANSWER_FILE or MSG_REFUSED.
 */
#pragma once

#include "lib/proto/channel.h"
#include "lib/proto/grant_order.h"

enum operation_number {
	OP_LOG,	    /* struct event_order. Answers how many ms its cause should now wait */
	OP_COUNT,   /* struct name_order: counts an event of that kind for the alerts */
	OP_GRANT,   /* struct request_order. Answers an id, and notices tell the rest */
	OP_TOOL,    /* likewise */
	OP_RELEASE, /* struct name_order: ends the grant or the pending request with that id */
	OP_RECORD,  /* a channel's number, in 64 bits. Answers a new recording, and its path */
	OP_LEARN,   /* struct name_order: notes a grant under `mode = learn` */
	OP_STATE,   /* struct name_order, unused. Answers what the last snapshot left out */
	OP_UPKEEP,  /* enum upkeep, in 64 bits */
	OP_RESUME,  /* 64 bits: lets the process of that MSG_FAILING exit */
	OP_END,	    /* struct name_order: ends the jail for that reason */
	OPERATIONS,
};

/* Bring the jail up with the host, take a snapshot, or see that its owner still is one. */
enum upkeep { UPKEEP_REFIT, UPKEEP_SNAPSHOT, UPKEEP_REVIEW };

enum { MSG_ANSWER = 37, MSG_ANSWER_FILE };

struct answer_body {
	uint64_t number;
	char text[ERROR_MAX];
};

struct name_order {
	char name[320];
};

#define EVENT_FIELDS_MAX 12

enum field_type { FIELD_NULL, FIELD_BOOLEAN, FIELD_NUMBER, FIELD_TEXT, FIELD_LIST };

/* Each text is already escaped and masked. They follow each other in `texts`, each with its NUL. */
struct event_order {
	char name[24];
	struct event_field {
		char name[20]; /* empty after the last */
		uint32_t type;
		int64_t number; /* for a list, how many texts it has */
	} fields[EVENT_FIELDS_MAX];
	char texts[4 * COMMAND_LOG_MAX + 4096];
};

struct request_order {
	struct grant_order grant;
	char words[REQUEST_TEXT_MAX]; /* a tool's name and arguments, each with its NUL */
	uint32_t word_count;
	uint32_t seconds, wait; /* how long the grant lasts, and how long an admin has to answer */
	uint32_t held;		/* the warden will release it when its client goes */
	uint32_t masked;	/* the reason or the stars hide a secret */
	char reason[1028];	/* escaped and masked */
	/* A * here hides that byte of the grant's text, or of the words, as a secret. */
	char stars[GRANT_TEXT_MAX];
};

union operation_body {
	struct event_order event;
	struct request_order request;
	struct name_order named;
	uint64_t number;
};

struct operation_packet {
	uint64_t number;
	union operation_body body; /* only as much is sent as that operation has */
};
