/* HTTP/1.1 by http-parser: one exchange at a time, which may become a WebSocket. */
#include <http_parser.h>
#include <inttypes.h>
#include <strings.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/policy/http_path.h"
#include "libexec/proxy/peer.h"

enum { BODY_FOLLOWS, BODY_ABSENT }; /* as http-parser takes them */

struct state {
	http_parser parser;
	struct exchange *exchange;
	struct evbuffer *name, *value;
	bool has_value;
	bool is_last; /* no exchange follows this one */
	bool is_old;  /* HTTP/1.0 */
	bool was_used, sends_chunks, has_sent_body;
};

static struct state *state_of(const http_parser *parser)
{
	return ((struct peer *)parser->data)->state;
}

static struct half *incoming(const http_parser *parser)
{
	return exchange_incoming(state_of(parser)->exchange, ((struct peer *)parser->data)->side);
}

static int refuse(const http_parser *parser, const char *fault)
{
	((struct peer *)parser->data)->fault = fault;
	return fault ? -1 : 0;
}

static int on_target(http_parser *parser, const char *bytes, size_t length)
{
	char **target = &state_of(parser)->exchange->target;

	xappend(target, "%.*s", (int)length, bytes);
	return refuse(parser, strlen(*target) > HTTP_TARGET_MAX ? "its URL is over 8K" : NULL);
}

static int finish_field(const http_parser *parser)
{
	struct state *state = state_of(parser);
	struct half *half = incoming(parser);

	if (!state->has_value)
		return 0;

	const char *fault =
		fields_accept(half->has_come ? &half->trailers : &half->head,
			      buffer_view(state->name), evbuffer_get_length(state->name),
			      buffer_view(state->value), evbuffer_get_length(state->value));
	buffer_clear(state->name);
	buffer_clear(state->value);
	state->has_value = false;
	return refuse(parser, fault);
}

static int on_name(http_parser *parser, const char *bytes, size_t length)
{
	const int result = finish_field(parser);

	buffer_add(state_of(parser)->name, bytes, length);
	return result;
}

static int on_value(http_parser *parser, const char *bytes, size_t length)
{
	buffer_add(state_of(parser)->value, bytes, length);
	state_of(parser)->has_value = true;
	return 0;
}

static const char *check_framing(const http_parser *parser, const struct fields *head)
{
	const size_t codings = fields_count(head, "transfer-encoding");
	const bool chunked = parser->flags & F_CHUNKED, counted = parser->flags & F_CONTENTLENGTH;

	if (parser->http_major != 1)
		return "it is neither HTTP/1 nor HTTP/2";
	if (codings != chunked || fields_count(head, "content-length") != counted ||
	    (counted && parser->content_length > INT64_MAX) ||
	    (chunked && (counted || !parser->http_minor ||
			 strcasecmp(fields_get(head, "transfer-encoding"), "chunked") != 0)))
		return "its Content-Length and Transfer-Encoding leave its end in doubt";
	return NULL;
}

static int take_request(const http_parser *parser, struct exchange *exchange)
{
	const struct peer *peer = parser->data;
	struct half *request = &exchange->request;

	exchange->method = xstrdup(http_method_str(parser->method));
	if (!(parser->flags & (F_CHUNKED | F_CONTENTLENGTH)))
		request->length = 0;
	exchange->upgrade = parser->upgrade && parser->method == HTTP_GET && !request->length &&
			    strcasecmp(fields_get(&request->head, "upgrade"), "websocket") == 0;
	/* A verdict may need the body. */
	if (parser->http_minor &&
	    strcasecmp(fields_get(&request->head, "expect"), "100-continue") == 0)
		evbuffer_add_printf(peer->out, "HTTP/1.1 100 Continue\r\n\r\n");
	request->has_come = HEAD;
	return BODY_FOLLOWS;
}

static bool has_no_body(const struct exchange *exchange)
{
	return exchange->status < 200 || exchange->status == 204 || exchange->status == 304 ||
	       (exchange->method && text_equal(exchange->method, "HEAD"));
}

static int take_response(const http_parser *parser, struct exchange *exchange)
{
	struct half *request = &exchange->request;

	exchange->status = (int)parser->status_code;
	exchange->may_repeat = false;
	if (exchange->status < 100 || (exchange->status == 101 && !exchange->upgrade))
		return refuse(parser, "its status is out of place");
	if (exchange->status == 101) {
		exchange->tunnel = true;
		request->has_come = request->is_cleared = request->is_sent = HEAD;
	}
	if (exchange->status >= 200 || exchange->tunnel)
		exchange->response.has_come = HEAD;
	return has_no_body(exchange) ? BODY_ABSENT : BODY_FOLLOWS;
}

static int on_head(http_parser *parser)
{
	struct state *state = state_of(parser);
	struct half *half = incoming(parser);

	if (finish_field(parser) < 0 || refuse(parser, check_framing(parser, &half->head)) < 0)
		return -1;
	half->length =
		parser->flags & F_CONTENTLENGTH ? (int64_t)parser->content_length : LENGTH_UNKNOWN;
	state->is_old = !parser->http_minor;
	return parser->type == HTTP_REQUEST ? take_request(parser, state->exchange)
					    : take_response(parser, state->exchange);
}

static int on_body(http_parser *parser, const char *bytes, size_t length)
{
	buffer_add(incoming(parser)->came, bytes, length);
	return 0;
}

static int on_end(http_parser *parser)
{
	struct state *state = state_of(parser);
	struct half *half = incoming(parser);

	if (finish_field(parser) < 0)
		return -1;
	if (!half->has_come) {
		fields_free(&half->head); /* of an interim response */
	} else if (!state->exchange->tunnel) {
		half->has_come = WHOLE;
		state->is_last = state->is_last || state->is_old || !http_should_keep_alive(parser);
	}
	http_parser_pause(parser, 1);
	return 0;
}

static void reset_parser(struct peer *peer)
{
	struct state *state = peer->state;

	http_parser_init(&state->parser, peer->side == FRONT ? HTTP_REQUEST : HTTP_RESPONSE);
	state->parser.data = peer;
}

static void drop(struct peer *peer, struct exchange *exchange)
{
	exchange->ends[peer->side].peer = NULL;
	((struct state *)peer->state)->exchange = NULL;
	peer->is_done = true;
}

/* The client gets an answer that says why, and nothing more is read. */
static void give_up(struct peer *peer, const char *fault)
{
	struct state *state = peer->state;

	peer->fault = peer->fault ? peer->fault : fault;
	state->is_last = true;
	if (peer->side == FRONT)
		state->exchange->fault = peer->fault;
	else
		peer->is_done = true;
}

/* With no bytes, it tells the parser of the connection's end. */
static void parse(struct peer *peer, const char *bytes, size_t length)
{
	static const http_parser_settings settings = { .on_url = on_target,
						       .on_header_field = on_name,
						       .on_header_value = on_value,
						       .on_headers_complete = on_head,
						       .on_body = on_body,
						       .on_message_complete = on_end };
	http_parser *parser = &((struct state *)peer->state)->parser;
	const size_t used = http_parser_execute(parser, &settings, bytes, length);

	evbuffer_drain(peer->in, used);
	if (HTTP_PARSER_ERRNO(parser) == HPE_PAUSED)
		reset_parser(peer);
	else if (HTTP_PARSER_ERRNO(parser) != HPE_OK && length)
		give_up(peer, http_errno_description(HTTP_PARSER_ERRNO(parser)));
}

static bool read_end(struct peer *peer, struct exchange *exchange)
{
	if (exchange && exchange->tunnel)
		exchange_incoming(exchange, peer->side)->has_come = WHOLE;
	else if (exchange && peer->side == BACK)
		parse(peer, NULL, 0);
	return peer->is_done = true;
}

static bool read_some(struct peer *peer)
{
	struct state *state = peer->state;
	struct evbuffer_iovec piece = { 0 };

	if (!evbuffer_get_length(peer->in))
		return peer->at_end && read_end(peer, state->exchange);
	if (peer->fault || (peer->side == FRONT && !state->exchange &&
			    evbuffer_get_length(peer->out) >= OUTPUT_MAX))
		return false;
	if (!state->exchange && peer->side == BACK)
		return peer->is_done = true;
	if (!state->exchange) {
		state->exchange = exchange_add(peer->exchanges);
		state->exchange->ends[FRONT].peer = peer;
	}

	struct half *half = incoming(&state->parser);
	if (half->has_come == WHOLE || half_backlog(half) >= BACKLOG_MAX)
		return false;
	evbuffer_peek(peer->in, -1, NULL, &piece, 1);
	if (state->exchange->tunnel)
		evbuffer_add_buffer(half->came, peer->in);
	else
		parse(peer, piece.iov_base, piece.iov_len);
	return true;
}

static void write_fields(struct evbuffer *out, const struct fields *fields)
{
	for (size_t i = 0; i < fields->count; i++)
		evbuffer_add_printf(out, "%s: %s\r\n", fields->item[i].name, fields->item[i].value);
	buffer_add(out, "\r\n", 2);
}

static void write_head(struct peer *peer, const struct exchange *exchange, const struct half *half)
{
	struct state *state = peer->state;
	const bool is_front = peer->side == FRONT;

	if (is_front)
		evbuffer_add_printf(peer->out, "HTTP/1.1 %d %s\r\n", exchange->status,
				    http_status_str((enum http_status)exchange->status));
	else
		evbuffer_add_printf(peer->out, "%s %s HTTP/1.1\r\nHost: %s\r\n", exchange->method,
				    exchange->target, exchange->authority);
	state->sends_chunks = half->length == LENGTH_UNKNOWN &&
			      !(is_front && (state->is_old || has_no_body(exchange)));
	if (is_front ? exchange->tunnel : exchange->upgrade)
		evbuffer_add_printf(peer->out, "Connection: Upgrade\r\nUpgrade: websocket\r\n");
	else if (is_front && (state->is_last || state->is_old))
		evbuffer_add_printf(peer->out, "Connection: close\r\n");
	if (state->sends_chunks)
		evbuffer_add_printf(peer->out, "Transfer-Encoding: chunked\r\n");
	write_fields(peer->out, &half->head);
}

/*
 * A server that leaves a body unread takes it for the start of the next request, whose credential
 * it would get. No request starts as JSON does.
 */
static void begin_body(struct state *state, struct evbuffer *body)
{
	char first = 0;

	evbuffer_copyout(body, &first, 1);
	state->is_last = state->is_last || (first != '{' && first != '[');
	state->has_sent_body = true;
}

static bool write_some(struct peer *peer, struct exchange *exchange)
{
	struct state *state = peer->state;
	struct half *half = exchange_outgoing(exchange, peer->side);
	const size_t waiting = evbuffer_get_length(half->cleared);

	if (!half->is_cleared || half->is_sent == WHOLE ||
	    evbuffer_get_length(peer->out) >= OUTPUT_MAX)
		return false;
	if (peer->side == BACK && waiting && !state->has_sent_body)
		begin_body(state, half->cleared);
	if (!half->is_sent) {
		write_head(peer, exchange, half);
		half->is_sent = HEAD;
	} else if (waiting && state->sends_chunks) {
		evbuffer_add_printf(peer->out, "%zx\r\n", waiting);
		evbuffer_add_buffer(peer->out, half->cleared);
		buffer_add(peer->out, "\r\n", 2);
	} else if (waiting && peer->side == FRONT && !exchange->tunnel && has_no_body(exchange)) {
		buffer_clear(half->cleared);
	} else if (waiting) {
		evbuffer_add_buffer(peer->out, half->cleared);
	} else if (half->is_cleared == WHOLE) {
		if (state->sends_chunks) {
			buffer_add(peer->out, "0\r\n", 3);
			write_fields(peer->out, &half->trailers);
		}
		half->is_sent = WHOLE;
	} else {
		return false;
	}
	return true;
}

/* A front still reads the rest of a request that is answered. A back does not send it. */
static bool finish(struct peer *peer, struct exchange *exchange)
{
	struct state *state = peer->state;
	const struct half *request = &exchange->request, *response = &exchange->response;
	const bool is_complete =
		(peer->side == FRONT ? request->has_come : request->is_sent) == WHOLE;

	if (peer->side == BACK ? response->has_come != WHOLE
			       : response->is_sent != WHOLE ||
					 !(is_complete || peer->fault || exchange->tunnel))
		return false;
	drop(peer, exchange);
	peer->is_done = state->is_last || exchange->tunnel || !is_complete;
	state->was_used = true;
	return true;
}

static bool advance(struct peer *peer)
{
	const struct state *state = peer->state;
	bool moved = false;

	while (!peer->is_done && ((state->exchange && (write_some(peer, state->exchange) ||
						       finish(peer, state->exchange))) ||
				  read_some(peer)))
		moved = true;
	return moved;
}

static bool take(struct peer *peer, struct exchange *exchange)
{
	struct state *state = peer->state;

	if (state->exchange)
		return false;
	state->exchange = exchange;
	exchange->ends[BACK].peer = peer;
	exchange->may_repeat = state->was_used;
	state->has_sent_body = false;
	return true;
}

static void open_peer(struct peer *peer)
{
	struct state *state = peer->state = xcalloc(1, sizeof(*state));

	state->name = buffer_new();
	state->value = buffer_new();
	reset_parser(peer);
}

static void close_peer(struct peer *peer)
{
	struct state *state = peer->state;

	evbuffer_free(state->name);
	evbuffer_free(state->value);
	free(state);
}

const struct protocol http1 = { open_peer, advance, take, drop, close_peer };
