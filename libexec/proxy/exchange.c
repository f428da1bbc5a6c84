#include "libexec/proxy/exchange.h"

#include <stdlib.h>

#include "lib/base/alloc.h"

struct evbuffer *buffer_new(void)
{
	struct evbuffer *buffer = evbuffer_new();

	if (!buffer)
		abort();
	return buffer;
}

void buffer_add(struct evbuffer *buffer, const void *bytes, size_t length)
{
	if (length && evbuffer_add(buffer, bytes, length) < 0)
		abort();
}

char *buffer_view(struct evbuffer *buffer)
{
	static char empty[1];
	char *bytes = evbuffer_get_length(buffer) ? (char *)evbuffer_pullup(buffer, -1) : empty;

	if (!bytes)
		abort();
	return bytes;
}

void buffer_clear(struct evbuffer *buffer)
{
	evbuffer_drain(buffer, evbuffer_get_length(buffer));
}

static struct half half_new(void)
{
	return (struct half){ .length = LENGTH_UNKNOWN,
			      .came = buffer_new(),
			      .cleared = buffer_new() };
}

static void half_free(struct half *half)
{
	fields_free(&half->head);
	fields_free(&half->trailers);
	evbuffer_free(half->came);
	evbuffer_free(half->cleared);
}

size_t half_backlog(const struct half *half)
{
	return evbuffer_get_length(half->came) + evbuffer_get_length(half->cleared);
}

struct exchange *exchange_add(struct exchanges *all)
{
	struct exchange *exchange = xcalloc(1, sizeof(*exchange));

	exchange->request = half_new();
	exchange->response = half_new();
	TAILQ_INSERT_TAIL(all, exchange, link);
	return exchange;
}

void exchange_remove(struct exchanges *all, struct exchange *exchange)
{
	TAILQ_REMOVE(all, exchange, link);
	half_free(&exchange->request);
	half_free(&exchange->response);
	free(exchange->method);
	free(exchange->target);
	free(exchange->authority);
	free(exchange->loss);
	free(exchange);
}

struct half *exchange_incoming(struct exchange *exchange, enum side side)
{
	return side == FRONT ? &exchange->request : &exchange->response;
}

struct half *exchange_outgoing(struct exchange *exchange, enum side side)
{
	return side == FRONT ? &exchange->response : &exchange->request;
}

void exchange_lose(struct exchange *exchange, const char *reason)
{
	exchange->ends[BACK].peer = NULL;
	if (exchange->response.has_come != WHOLE && !exchange->loss)
		exchange->loss = xstrdup(reason);
}
