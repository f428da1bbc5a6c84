/*
 * One request and its response, in a form that belongs to no version of HTTP. One peer fills in a
 * half, the course clears it, and the other peer writes it out anew. No framing is ever copied.
 */
#pragma once

#include <event2/buffer.h>
#include <stdint.h>
#include <sys/queue.h>

#include "libexec/proxy/fields.h"

/* How much of a body may wait in the proxy before its sender has to. */
#define BACKLOG_MAX ((size_t)1024 * 1024)

#define LENGTH_UNKNOWN (-1)

/* The front faces the jail, and the back faces the server. */
enum side { FRONT, BACK, SIDES };

enum progress { NOTHING, HEAD, WHOLE };

struct half {
	struct fields head, trailers;
	int64_t length; /* of the body */
	struct evbuffer *came, *cleared;
	enum progress has_come, is_cleared, is_sent;
};

struct exchange {
	TAILQ_ENTRY(exchange) link;
	char *method, *target, *authority; /* the last is only from HTTP/2 */
	int status;
	bool upgrade; /* it asks for a WebSocket */
	bool tunnel;  /* and has got one */
	struct half request, response;
	const char *fault; /* why the request is malformed */
	char *loss;	   /* why the server's answer did not come whole */
	bool may_repeat;   /* a client would try again after this loss */
	bool reset;	   /* the front is to break off */
	uint32_t reset_code;
	struct end {
		struct peer *peer; /* NULL before and after that side's part */
		int32_t stream;
		size_t owed; /* bytes that HTTP/2 has yet to give back to the sender's window */
	} ends[SIDES];
	struct course *course;
};

TAILQ_HEAD(exchanges, exchange);

struct exchange *exchange_add(struct exchanges *all);
void exchange_remove(struct exchanges *all, struct exchange *exchange);

/* The half that a side reads, and the one that it writes. */
struct half *exchange_incoming(struct exchange *exchange, enum side side);
struct half *exchange_outgoing(struct exchange *exchange, enum side side);

/* Ends the back's part. The reason counts if the answer is not whole. */
void exchange_lose(struct exchange *exchange, const char *reason);

size_t half_backlog(const struct half *half);

/* Both end the program when memory runs out. */
__attribute__((returns_nonnull)) struct evbuffer *buffer_new(void);
void buffer_add(struct evbuffer *buffer, const void *bytes, size_t length);

/* All of it in one piece, which is valid until the buffer changes. */
__attribute__((returns_nonnull)) char *buffer_view(struct evbuffer *buffer);
void buffer_clear(struct evbuffer *buffer);
