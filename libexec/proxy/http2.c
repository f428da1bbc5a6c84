/* HTTP/2 by nghttp2. A sender's window opens only as its bytes leave the proxy. */
#include <nghttp2/nghttp2.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "libexec/proxy/peer.h"

#define STREAMS_MAX 128
#define CONNECTION_WINDOW (16 * 1024 * 1024)

static struct exchange *find(const struct peer *peer, int32_t stream)
{
	return nghttp2_session_get_stream_user_data(peer->state, stream);
}

static void drop(struct peer *peer, struct exchange *exchange)
{
	const int32_t stream = exchange->ends[peer->side].stream;

	nghttp2_session_set_stream_user_data(peer->state, stream, NULL);
	nghttp2_submit_rst_stream(peer->state, NGHTTP2_FLAG_NONE, stream,
				  peer->side == BACK	 ? NGHTTP2_CANCEL
				  : exchange->reset_code ? exchange->reset_code
							 : NGHTTP2_INTERNAL_ERROR);
	exchange->ends[peer->side].peer = NULL;
}

static int on_begin(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
	struct peer *peer = context;

	if (frame->hd.type != NGHTTP2_HEADERS || frame->headers.cat != NGHTTP2_HCAT_REQUEST)
		return 0;

	struct exchange *exchange = exchange_add(peer->exchanges);
	exchange->ends[FRONT] = (struct end){ .peer = peer, .stream = frame->hd.stream_id };
	return nghttp2_session_set_stream_user_data(session, frame->hd.stream_id, exchange);
}

/* nghttp2 has checked that each of these comes once, where it belongs, and with a sound value. */
static void take_pseudo_field(struct exchange *exchange, const char *name, const char *value)
{
	if (text_equal(name, ":method"))
		exchange->method = xstrdup(value);
	else if (text_equal(name, ":path"))
		exchange->target = xstrdup(value);
	else if (text_equal(name, ":authority"))
		exchange->authority = xstrdup(value);
	else if (text_equal(name, ":status"))
		exchange->status = (int)strtol(value, NULL, 10);
}

static int on_field(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
		    size_t name_length, const uint8_t *value, size_t value_length, uint8_t flags,
		    void *context)
{
	const struct peer *peer = context;
	struct exchange *exchange = find(peer, frame->hd.stream_id);

	(void)session;
	(void)flags;
	if (!exchange || exchange->fault)
		return 0;
	if (name[0] == ':') {
		take_pseudo_field(exchange, (const char *)name, (const char *)value);
		return 0;
	}

	struct half *half = exchange_incoming(exchange, peer->side);
	const char *fault =
		fields_accept(half->has_come ? &half->trailers : &half->head, (const char *)name,
			      name_length, (const char *)value, value_length);
	if (fault && peer->side == BACK)
		return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
	exchange->fault = fault;
	return 0;
}

static void take_head(const struct peer *peer, struct exchange *exchange, bool is_all)
{
	struct half *half = exchange_incoming(exchange, peer->side);
	uint64_t length;

	if (peer->side == BACK && exchange->status < 200) {
		fields_free(&half->head);
		return;
	}
	/* nghttp2 holds a body to the length that is given under this very name. */
	for (const struct field *each = half->head.item;
	     half->head.count && each < half->head.item + half->head.count; each++)
		if (text_equal(each->name, "content-length") && text_number(each->value, &length))
			half->length = (int64_t)length;
	if (is_all && peer->side == FRONT)
		half->length = 0;
	half->has_come = HEAD;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
	const struct peer *peer = context;
	struct exchange *exchange = find(peer, frame->hd.stream_id);
	const bool is_last = frame->hd.flags & NGHTTP2_FLAG_END_STREAM;

	(void)session;
	if (!exchange || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA))
		return 0;

	struct half *half = exchange_incoming(exchange, peer->side);
	if (!half->has_come)
		take_head(peer, exchange, is_last);
	if (is_last && half->has_come)
		half->has_come = WHOLE;
	return 0;
}

/* Only a stream's own window closes, so that one which waits holds up no other. */
static int on_data(nghttp2_session *session, uint8_t flags, int32_t stream, const uint8_t *bytes,
		   size_t length, void *context)
{
	const struct peer *peer = context;
	struct exchange *exchange = find(peer, stream);

	(void)flags;
	if (exchange) {
		buffer_add(exchange_incoming(exchange, peer->side)->came, bytes, length);
		exchange->ends[peer->side].owed += length;
	}
	return nghttp2_session_consume_connection(session, length);
}

static int on_close(nghttp2_session *session, int32_t stream, uint32_t code, void *context)
{
	const struct peer *peer = context;
	struct exchange *exchange = find(peer, stream);

	if (!exchange)
		return 0;
	nghttp2_session_set_stream_user_data(session, stream, NULL);
	exchange->ends[peer->side].peer = NULL;
	if (peer->side == BACK) {
		exchange->reset_code = code;
		exchange->may_repeat = code == NGHTTP2_REFUSED_STREAM;
		exchange_lose(exchange, "the server reset the stream");
	}
	return 0;
}

static nghttp2_nv pair(const char *name, const char *value)
{
	return (nghttp2_nv){ (uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value),
			     NGHTTP2_NV_FLAG_NONE };
}

/* With `first` free places ahead. Allocated. */
static nghttp2_nv *pairs_of(const struct fields *fields, size_t first)
{
	nghttp2_nv *pairs = xcalloc(first + fields->count, sizeof(*pairs));

	for (size_t i = 0; i < fields->count; i++) {
		pairs[first + i] = pair(fields->item[i].name, fields->item[i].value);
		/* The credential is a request's last field. In a table, its size could be probed.
		 */
		if (i + 1 == fields->count)
			pairs[first + i].flags = NGHTTP2_NV_FLAG_NO_INDEX;
	}
	return pairs;
}

static ssize_t give_body(nghttp2_session *session, int32_t stream, uint8_t *room, size_t size,
			 uint32_t *flags, nghttp2_data_source *source, void *context)
{
	const struct peer *peer = context;
	struct exchange *exchange = find(peer, stream);

	(void)source;
	if (!exchange)
		return NGHTTP2_ERR_DEFERRED;

	struct half *half = exchange_outgoing(exchange, peer->side);
	const int given = evbuffer_remove(half->cleared, room, size);
	if (half->is_cleared != WHOLE || evbuffer_get_length(half->cleared))
		return given > 0 ? given : NGHTTP2_ERR_DEFERRED;
	half->is_sent = WHOLE;
	*flags |= NGHTTP2_DATA_FLAG_EOF;
	if (half->trailers.count) {
		AUTO_FREE nghttp2_nv *pairs = pairs_of(&half->trailers, 0);

		if (nghttp2_submit_trailer(session, stream, pairs, half->trailers.count) < 0)
			return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
		*flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
	}
	return given;
}

/* gRPC tells an answer that is only a head from one with an empty body. */
static const nghttp2_data_provider *body_of(struct half *half)
{
	static const nghttp2_data_provider provider = { .read_callback = give_body };
	const bool is_bare =
		half->is_cleared == WHOLE && !half_backlog(half) && !half->trailers.count;

	half->is_sent = is_bare ? WHOLE : HEAD;
	return is_bare ? NULL : &provider;
}

static bool take(struct peer *peer, struct exchange *exchange)
{
	enum { METHOD, SCHEME, AUTHORITY, PATH, PSEUDO };
	struct half *request = &exchange->request;

	if (!nghttp2_session_check_request_allowed(peer->state))
		return false;

	AUTO_FREE nghttp2_nv *pairs = pairs_of(&request->head, PSEUDO);
	pairs[METHOD] = pair(":method", exchange->method);
	pairs[SCHEME] = pair(":scheme", "https");
	pairs[AUTHORITY] = pair(":authority", exchange->authority);
	pairs[PATH] = pair(":path", exchange->target);

	const int32_t stream = nghttp2_submit_request(
		peer->state, NULL, pairs, PSEUDO + request->head.count, body_of(request), exchange);
	exchange->ends[BACK] = (struct end){ .peer = peer, .stream = stream };
	if (stream < 0)
		exchange_lose(exchange, nghttp2_strerror(stream));
	return true;
}

static void respond(struct peer *peer, struct exchange *exchange)
{
	struct half *response = &exchange->response;
	AUTO_FREE char *status = xformat("%d", exchange->status);
	AUTO_FREE nghttp2_nv *pairs = pairs_of(&response->head, 1);

	pairs[0] = pair(":status", status);
	if (nghttp2_submit_response(peer->state, exchange->ends[FRONT].stream, pairs,
				    1 + response->head.count, body_of(response)) < 0)
		drop(peer, exchange);
}

static void offer(struct peer *peer, struct exchange *exchange)
{
	struct end *end = &exchange->ends[peer->side];
	const struct half *outgoing = exchange_outgoing(exchange, peer->side);
	const size_t backlog = half_backlog(exchange_incoming(exchange, peer->side));

	if (end->owed > backlog) {
		nghttp2_session_consume_stream(peer->state, end->stream, end->owed - backlog);
		end->owed = backlog;
	}
	if (outgoing->is_cleared && !outgoing->is_sent)
		respond(peer, exchange);
	else if (outgoing->is_sent == HEAD &&
		 (outgoing->is_cleared == WHOLE || evbuffer_get_length(outgoing->cleared)))
		nghttp2_session_resume_data(peer->state, end->stream);
}

static bool read_all(struct peer *peer)
{
	struct evbuffer_iovec piece;
	bool moved = false;

	while (!peer->fault && evbuffer_get_length(peer->in) &&
	       evbuffer_peek(peer->in, -1, NULL, &piece, 1) > 0) {
		const ssize_t used =
			nghttp2_session_mem_recv(peer->state, piece.iov_base, piece.iov_len);

		if (used < 0)
			peer->fault = nghttp2_strerror((int)used);
		evbuffer_drain(peer->in, piece.iov_len);
		moved = true;
	}
	return moved;
}

static bool advance(struct peer *peer)
{
	struct exchange *exchange;
	const uint8_t *bytes;

	if (peer->is_done)
		return false;

	bool moved = read_all(peer);
	TAILQ_FOREACH(exchange, peer->exchanges, link)
	if (exchange->ends[peer->side].peer == peer)
		offer(peer, exchange);
	for (ssize_t length = 1;
	     length && !peer->fault && evbuffer_get_length(peer->out) < OUTPUT_MAX;) {
		if ((length = nghttp2_session_mem_send(peer->state, &bytes)) < 0)
			peer->fault = nghttp2_strerror((int)length);
		else
			buffer_add(peer->out, bytes, (size_t)length);
		moved = moved || length;
	}
	peer->is_done = peer->fault || peer->at_end ||
			!(nghttp2_session_want_read(peer->state) ||
			  nghttp2_session_want_write(peer->state));
	return moved || peer->is_done;
}

static void open_peer(struct peer *peer)
{
	const nghttp2_settings_entry settings[] = {
		{ NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, STREAMS_MAX },
		{ NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE,
		  peer->side == FRONT ? BACKLOG_MAX : 4 * BACKLOG_MAX },
		{ NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, FIELDS_BYTES_MAX },
		{ NGHTTP2_SETTINGS_ENABLE_PUSH, 0 },
	};
	nghttp2_session_callbacks *callbacks;
	nghttp2_session *session;
	nghttp2_option *options;

	if (nghttp2_session_callbacks_new(&callbacks) < 0 || nghttp2_option_new(&options) < 0)
		abort();
	nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin);
	nghttp2_session_callbacks_set_on_header_callback(callbacks, on_field);
	nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
	nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
	nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
	nghttp2_option_set_no_auto_window_update(options, 1);
	nghttp2_option_set_no_closed_streams(options, 1);
	nghttp2_option_set_max_reserved_remote_streams(options, 0);
	nghttp2_option_set_max_send_header_block_length(options, 2 * (size_t)FIELDS_BYTES_MAX);
	if ((peer->side == FRONT ? nghttp2_session_server_new2 : nghttp2_session_client_new2)(
		    &session, callbacks, peer, options) < 0 ||
	    nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, settings, COUNT(settings)) < 0 ||
	    nghttp2_session_set_local_window_size(session, NGHTTP2_FLAG_NONE, 0,
						  CONNECTION_WINDOW) < 0)
		abort();
	nghttp2_session_callbacks_del(callbacks);
	nghttp2_option_del(options);
	peer->state = session;
}

static void close_peer(struct peer *peer)
{
	nghttp2_session_del(peer->state);
}

const struct protocol http2 = { open_peer, advance, take, drop, close_peer };
