#include "libexec/proxy/session.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/proto/message.h"
#include "libexec/proxy/course.h"
#include "libexec/proxy/peer.h"
#include "libexec/proxy/tls.h"

#define SESSIONS_MAX 1024
#define BACKS_MAX 32
#define HANDSHAKE_SECONDS 60
#define REDIAL_MS 10

struct connection {
	struct peer peer; /* it has a protocol once TLS is up */
	struct session *session;
	struct bufferevent *stream; /* NULL for a free place */
	bool is_broken;
};

struct session {
	LIST_ENTRY(session) link;
	struct destination destination;
	struct exchanges exchanges;
	struct connection front, backs[BACKS_MAX];
	struct event *timer;
	uint64_t patience_ms;
	bool server_has_http1;
};

static LIST_HEAD(, session) sessions;
static unsigned count;
static struct event_base *loop;
static int broker;

void sessions_start(struct event_base *events, int link)
{
	loop = events;
	broker = link;
}

static void connection_close(struct connection *connection)
{
	if (connection->peer.protocol)
		connection->peer.protocol->close(&connection->peer);
	if (connection->stream)
		tls_close(connection->stream, connection->peer.is_done && !connection->is_broken);
	*connection = (struct connection){ 0 };
}

static void session_end(struct session *session)
{
	connection_close(&session->front);
	for (size_t i = 0; i < BACKS_MAX; i++)
		connection_close(&session->backs[i]);
	for (struct exchange *exchange; (exchange = TAILQ_FIRST(&session->exchanges));) {
		course_end(exchange);
		exchange_remove(&session->exchanges, exchange);
	}
	if (session->timer)
		event_free(session->timer);
	LIST_REMOVE(session, link);
	count--;
	free(session);
}

static bool lacks_server(const struct exchange *exchange)
{
	return course_needs_server(exchange) && !exchange->ends[BACK].peer &&
	       !exchange->response.has_come;
}

/* One that never came up also fails the requests that waited for it. */
static void lose_back(struct connection *back)
{
	const struct peer *peer = &back->peer;
	const char *distrust = tls_distrust(back->stream);
	AUTO_FREE char *reason =
		distrust      ? xformat("the host does not trust its certificate: %s", distrust)
		: peer->fault ? xformat("its answer is malformed: %s", peer->fault)
		: peer->protocol
			? xstrdup("it closed the connection")
			: xstrdup("no TLS connection came about; `agentjail why` may say more");
	struct exchange *exchange;

	TAILQ_FOREACH(exchange, &back->session->exchanges, link)
	if (peer->protocol ? exchange->ends[BACK].peer == peer : lacks_server(exchange))
		exchange_lose(exchange, reason);
	connection_close(back);
}

static void pump(struct session *session);

static void on_traffic(struct bufferevent *stream, void *connection)
{
	(void)stream;
	pump(((struct connection *)connection)->session);
}

static void on_event(struct bufferevent *stream, short what, void *context)
{
	struct connection *connection = context;
	struct peer *peer = &connection->peer;

	if (what & BEV_EVENT_CONNECTED) {
		peer->protocol = tls_chose_http2(stream) ? &http2 : &http1;
		peer->protocol->open(peer);
		bufferevent_set_timeouts(stream, NULL, NULL);
		if (peer->side == BACK)
			connection->session->server_has_http1 = peer->protocol == &http1;
	}
	if (what & (BEV_EVENT_EOF | BEV_EVENT_ERROR | BEV_EVENT_TIMEOUT))
		connection->is_broken = peer->at_end = true;
	pump(connection->session);
}

static bool connection_open(struct connection *connection, struct session *session, enum side side,
			    struct bufferevent *stream)
{
	const struct timeval handshake = { .tv_sec = HANDSHAKE_SECONDS };

	if (!stream)
		return false;
	*connection = (struct connection){
		.peer = { .side = side,
			  .exchanges = &session->exchanges,
			  .in = bufferevent_get_input(stream),
			  .out = bufferevent_get_output(stream) },
		.session = session,
		.stream = stream,
	};
	bufferevent_setcb(stream, on_traffic, on_traffic, on_event, connection);
	bufferevent_set_timeouts(stream, &handshake, &handshake);
	bufferevent_enable(stream, EV_READ | EV_WRITE);
	return true;
}

/* False if the broker cannot be asked now. */
static bool dial(struct session *session, struct connection *back)
{
	const struct destination *destination = &session->destination;
	struct message order = { .type = MSG_DIAL, .net_event.port = destination->port };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) < 0)
		return false;

	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];
	order.fds[0] = theirs;
	text_copy(order.net_event.name, sizeof(order.net_event.name), destination->host);
	return message_send(broker, &order) == 0 &&
	       connection_open(back, session, BACK,
			       tls_connect(take_fd(&ours), destination->host,
					   tls_chose_http2(session->front.stream)));
}

/* `unserved` counts the requests that wait for a connection, this one included. */
static bool find_server(struct session *session, struct exchange *exchange, size_t *unserved)
{
	struct connection *vacant = NULL;
	size_t coming = 0;

	for (struct connection *back = session->backs; back < session->backs + BACKS_MAX; back++) {
		struct peer *peer = &back->peer;

		if (peer->protocol && !peer->is_done && !peer->at_end &&
		    peer->protocol->take(peer, exchange))
			return true;
		coming += back->stream && !peer->protocol;
		vacant = vacant || back->stream ? vacant : back;
	}
	++*unserved;
	if (vacant && coming < (session->server_has_http1 ? *unserved : 1) &&
	    !dial(session, vacant))
		session->patience_ms = MIN(session->patience_ms, REDIAL_MS);
	return false;
}

static bool advance_exchange(struct session *session, struct exchange *exchange, size_t *unserved)
{
	bool moved = exchange->ends[FRONT].peer && course_advance(exchange, &session->destination);
	struct peer *front = exchange->ends[FRONT].peer, *back = exchange->ends[BACK].peer;

	if (back && (!front || !course_needs_server(exchange))) {
		back->protocol->drop(back, exchange);
		return true;
	}
	if (front && exchange->reset) {
		front->protocol->drop(front, exchange);
		return true;
	}
	if (!front) {
		course_end(exchange);
		exchange_remove(&session->exchanges, exchange);
		return true;
	}
	session->patience_ms = MIN(session->patience_ms, course_patience_ms(exchange));
	return (lacks_server(exchange) && find_server(session, exchange, unserved)) || moved;
}

static bool advance_connection(struct connection *connection)
{
	struct peer *peer = &connection->peer;
	const bool moved = peer->protocol && peer->protocol->advance(peer);
	const bool has_room = evbuffer_get_length(peer->in) < OUTPUT_MAX && !peer->at_end;

	if (has_room != !!(bufferevent_get_enabled(connection->stream) & EV_READ))
		(has_room ? bufferevent_enable : bufferevent_disable)(connection->stream, EV_READ);
	return moved;
}

static bool advance_back(struct connection *back)
{
	if (!back->stream)
		return false;

	const bool moved = advance_connection(back);
	if (back->peer.protocol ? !back->peer.is_done : !back->is_broken)
		return moved;
	lose_back(back);
	return true;
}

/* Everything that happens in a session ends here, and only this frees a part of it. */
static void pump(struct session *session)
{
	const struct connection *front = &session->front;

	for (bool moved = true; moved;) {
		size_t unserved = 0;

		session->patience_ms = UNLIMITED;
		moved = advance_connection(&session->front);
		for (size_t i = 0; i < BACKS_MAX; i++)
			moved |= advance_back(&session->backs[i]);
		for (struct exchange *next, *each = TAILQ_FIRST(&session->exchanges); each;
		     each = next) {
			next = TAILQ_NEXT(each, link);
			moved |= advance_exchange(session, each, &unserved);
		}
	}
	if (front->is_broken || (front->peer.is_done && !evbuffer_get_length(front->peer.out)))
		session_end(session);
	else if (session->patience_ms == UNLIMITED)
		event_del(session->timer);
	else
		event_add(session->timer,
			  &(struct timeval){ (time_t)(session->patience_ms / 1000),
					     (suseconds_t)(session->patience_ms % 1000 * 1000) });
}

static void on_timer(evutil_socket_t none, short what, void *session)
{
	(void)none;
	(void)what;
	pump(session);
}

void session_begin(int socket, const struct destination *destination)
{
	if (count == SESSIONS_MAX) {
		close(socket);
		return;
	}

	struct session *session = xcalloc(1, sizeof(*session));
	session->destination = *destination;
	TAILQ_INIT(&session->exchanges);
	LIST_INSERT_HEAD(&sessions, session, link);
	count++;
	if (!connection_open(&session->front, session, FRONT, tls_accept(socket)) ||
	    !(session->timer = evtimer_new(loop, on_timer, session)))
		session_end(session);
	else if (tls_can_verify())
		dial(session, &session->backs[0]); /* so that the two handshakes overlap */
}

void sessions_advance(void)
{
	for (struct session *next, *each = LIST_FIRST(&sessions); each; each = next) {
		next = LIST_NEXT(each, link);
		pump(each);
	}
}

void sessions_end(void)
{
	for (struct session *next, *each = LIST_FIRST(&sessions); each; each = next) {
		next = LIST_NEXT(each, link);
		session_end(each);
	}
}
