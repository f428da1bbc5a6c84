/* One side of HTTP on one connection. It works on buffers, and knows neither sockets nor TLS. */
#pragma once

#include "libexec/proxy/exchange.h"

/* A peer writes no more while this much waits to be sent. */
#define OUTPUT_MAX ((size_t)256 * 1024)

struct peer {
	const struct protocol *protocol;
	enum side side;
	struct exchanges *exchanges; /* the session's. A front adds to them */
	struct evbuffer *in, *out;
	bool at_end;	   /* nothing will come after what `in` has */
	bool is_done;	   /* the connection is to end once `out` is sent */
	const char *fault; /* why it is done, if that is a fault of the other end's */
	void *state;
};

struct protocol {
	void (*open)(struct peer *peer);
	/* Reads and writes what it can. False if that was nothing. */
	bool (*advance)(struct peer *peer);
	/* For a back: starts a request, unless it has no room for one. */
	bool (*take)(struct peer *peer, struct exchange *exchange);
	/* Breaks off its part in an exchange, and forgets that. */
	void (*drop)(struct peer *peer, struct exchange *exchange);
	void (*close)(struct peer *peer);
};

extern const struct protocol http1, http2;
