/*
 * What is said on a jail's socket. A request is one packet of this fixed size, and each answer is
 * one packet of JSON. docs/protocol.md is the contract.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/error.h"
#include "lib/base/string_list.h"

#define REQUEST_VERSION 1
#define REQUEST_TEXT_MAX 2048
#define ANSWER_MAX ((size_t)200 * 1024)
#define ID_LENGTH 12 /* of a request or a grant; it starts as its jail's does */
#define ID_JAIL_LENGTH 4

/* How long a caller waits for a decision unless it says otherwise, and how long any request does.
 */
#define WAIT_SECONDS 300
#define WAIT_SECONDS_MAX 3600

/* Under a list without sockets, socket(AF_UNIX, SOCK_SEQPACKET, this) gives a connected one. */
#define REQUEST_PROTOCOL 0x616a

enum verb {
	VERB_DENIALS = 1,
	VERB_WHY,
	VERB_REQUEST,
	VERB_RELEASE,
	VERB_GRANTS,
	VERB_TOOL,
	/* Only from root, at the jail's control socket. */
	VERB_APPROVE,
	VERB_DENY,
	VERB_REVOKE,
	VERB_USAGE,
	/* For the agent again. */
	VERB_RESTART,
	VERB_END,
};

enum { MSG_ADMIN = 23 }; /* a request from root, at the jail's control socket */

enum { REQUEST_HOLD = 1 }; /* the grant ends when this connection does */

struct request {
	uint32_t version;
	uint32_t verb;
	uint32_t flags;
	uint32_t seconds; /* how long a grant lasts; 0 for the usual time */
	uint32_t wait;	  /* how long an admin has to answer; likewise */
	uint32_t words;	  /* in `text`, each with its NUL */
	char reason[256]; /* from an admin, who it is */
	char text[REQUEST_TEXT_MAX];
};

/* Checks a packet, after which the request's strings end, and adds the words of its text. */
int request_decode(const void *packet, size_t length, struct request *request,
		   struct strings *words, struct error *err);

/* Fills in the version, the reason and the words, which end with NULL. */
int request_encode(struct request *request, const char *reason, const char *const *words,
		   struct error *err);
