#include "libexec/broker/connection.h"

#include "lib/base/address_parse.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/proto/jail_network.h"
#include "lib/proto/message.h"
#include "lib/sys/process.h"
#include "lib/sys/route.h"
#include "libexec/broker/dial.h"
#include "libexec/broker/flow.h"
#include "libexec/broker/name_server.h"
#include "libexec/broker/names.h"
#include "libexec/broker/reports.h"
#include "libexec/broker/sockets.h"
#include "libexec/broker/wire_hello.h"
#include "libexec/broker/wire_request.h"

#define LAST_WORDS_SECONDS 5
#define OUT_OF_FILES_US 100000

struct connection {
	LIST_ENTRY(connection) link;
	struct net_event record;
	uint64_t started_ms;
	int inner, outer;
	struct dial dial;
	struct flow flows[DIRECTIONS];
	struct event *event; /* for the hello, and for the last words */
	size_t seen;	     /* of the hello */
	bool broken;
	enum { END_TO_END, TO_PROXY, FROM_PROXY } course;
};

static const struct broker *broker;
static LIST_HEAD(, connection) connections;
static uint64_t count;
static struct event *accepting;

/* Tell the warden first, so that it has the denial by the time the command fails. */
static void end(struct connection *connection)
{
	struct net_event *record = &connection->record;

	record->sent = connection->flows[OUTWARD].bytes;
	record->received = connection->flows[INWARD].bytes;
	record->duration_ms = clock_ms() - connection->started_ms;
	if (record->verdict != NET_ALLOWED)
		broker_tell(MSG_NET_DENIED, record);
	if ((record->verdict == NET_ALLOWED && connection->course != TO_PROXY) ||
	    connection->outer >= 0)
		broker_tell(MSG_NET_CONNECTION, record);
	dial_stop(&connection->dial);
	flow_stop(&connection->flows[OUTWARD]);
	flow_stop(&connection->flows[INWARD]);
	if (connection->event)
		event_free(connection->event);
	close_fd(&connection->inner);
	close_fd(&connection->outer);
	LIST_REMOVE(connection, link);
	count--;
	free(connection);
}

static void end_with(struct connection *connection, int error)
{
	connection->record.error = error;
	end(connection);
}

static int await(struct connection *connection, int socket, short what, event_callback_fn callback,
		 const struct timeval *limit)
{
	if (connection->event)
		event_free(connection->event);
	connection->event = event_new(broker->events, socket, what, callback, connection);
	return connection->event ? event_add(connection->event, limit) : -1;
}

static void on_last_words(evutil_socket_t socket, short what, void *connection)
{
	(void)socket;
	(void)what;
	end_with(connection, ECONNRESET);
}

/* When one side is lost, the other gets what it had sent, and then a reset. */
static void on_flow_end(struct flow *flow, enum flow_end how)
{
	static const struct timeval limit = { LAST_WORDS_SECONDS, 0 };
	struct connection *connection = flow->context;
	struct flow *other = &connection->flows[flow->direction == OUTWARD ? INWARD : OUTWARD];
	int result = 0;

	connection->broken = connection->broken || how != FLOW_CLOSED;
	if (!connection->broken) {
		shutdown(flow->to, SHUT_WR);
		if (!other->finished)
			return;
		socket_end_cleanly(connection->inner);
		socket_end_cleanly(connection->outer);
		end(connection);
	} else if (how == FLOW_RECEIVER_LOST && !other->finished && other->event) {
		result = await(connection, -1, 0, on_last_words, &limit);
	} else {
		const int survivor = how == FLOW_RECEIVER_LOST ? flow->from : flow->to;

		flow_stop(other);
		socket_await_sent(survivor);
		result = await(connection, survivor, EV_WRITE, on_last_words, &limit);
	}
	if (result < 0)
		end_with(connection, ENOMEM);
}

static int start_flow(struct connection *connection, enum direction direction, uint64_t most)
{
	const bool outward = direction == OUTWARD;

	connection->flows[direction] = (struct flow){
		.broker = broker,
		.direction = direction,
		.from = outward ? connection->inner : connection->outer,
		.to = outward ? connection->outer : connection->inner,
		.ended = on_flow_end,
		.context = connection,
		.most = most,
	};
	return flow_start(&connection->flows[direction]);
}

static void hand_over(evutil_socket_t link, short what, void *context)
{
	struct connection *connection = context;
	const struct message message = { .type = MSG_INTERCEPTED,
					 .net_event = connection->record,
					 .fds = { connection->inner } };

	(void)what;
	if (message_send(link, &message) == 0)
		socket_end_cleanly(connection->inner);
	else if (errno == EAGAIN && await(connection, link, EV_WRITE, hand_over, NULL) == 0)
		return;
	end(connection);
}

/* A credential is for one name, which is both the one that was dialled and the hello's. */
static enum net_verdict judge_hello(const struct connection *connection, enum hello kind)
{
	const struct net_event *record = &connection->record;

	if (connection->course != END_TO_END)
		return kind == HELLO_TLS && text_equal(record->server_name, record->name)
			       ? NET_ALLOWED
			       : NET_CREDENTIAL_NAME;
	if (kind == HELLO_SSH)
		return NET_ALLOWED;
	if (net_has_credential(&broker->rules, record->server_name, record->port))
		return NET_CREDENTIAL_NAME;
	return net_judge_server_name(&broker->rules, record->name, record->port,
				     record->server_name);
}

static void on_hello(evutil_socket_t socket, short what, void *context)
{
	struct connection *connection = context;
	struct net_event *record = &connection->record;
	const uint8_t *bytes;
	const ssize_t seen = socket_peek(socket, &bytes);
	const enum hello kind =
		hello_parse(bytes, seen > 0 ? (size_t)seen : 0, record->server_name);

	(void)what;
	if (seen < 0 && errno == EAGAIN)
		return;
	if (seen < 0) {
		end_with(connection, errno);
		return;
	}
	if (kind == HELLO_SHORT && (size_t)seen > connection->seen) {
		connection->seen = (size_t)seen;
		return;
	}
	/* A short read with nothing new is the end, or TCP's urgent mark with more behind it. */
	if (kind == HELLO_MALFORMED || (kind == HELLO_SHORT && seen > 0))
		record->verdict = NET_BAD_HELLO;
	else if (seen > 0)
		record->verdict = judge_hello(connection, kind);
	event_del(connection->event);
	socket_stop_peeking(socket);
	if (record->verdict != NET_ALLOWED || (connection->course == TO_PROXY && !seen))
		end(connection);
	else if (connection->course == TO_PROXY)
		hand_over(broker->link, 0, connection);
	else if (start_flow(connection, OUTWARD, UINT64_MAX) < 0)
		end_with(connection, ENOMEM);
}

static void on_request(evutil_socket_t socket, short what, void *context)
{
	struct connection *connection = context;
	AUTO_FREE char *host = dial_host(&connection->dial);
	struct forwarded request = { 0 };
	const uint8_t *bytes;
	const ssize_t seen = socket_peek(socket, &bytes);

	(void)what;
	if (seen < 0 && errno == EAGAIN)
		return;

	const ssize_t length = seen > (ssize_t)connection->seen
				       ? request_forward(bytes, (size_t)seen, host,
							 broker->plan.proxy_password, &request)
				       : -1;
	AUTO_FREE char *head = request.head;
	connection->seen = (size_t)seen;
	if (!length)
		return;
	event_del(connection->event);
	socket_stop_peeking(socket);
	if (length < 0 || recv(socket, NULL, (size_t)length, MSG_TRUNC) != length ||
	    send(connection->outer, head, strlen(head), 0) != (ssize_t)strlen(head) ||
	    start_flow(connection, OUTWARD, request.body + (uint64_t)length) < 0) {
		end_with(connection, seen > 0 ? EPROTO : 0);
		return;
	}
	connection->flows[OUTWARD].bytes = (uint64_t)length;
	names_count_bytes(OUTWARD, (size_t)length);
}

static void on_dialled(void *context, int socket)
{
	struct connection *connection = context;

	connection->outer = socket;
	if (socket < 0)
		end(connection);
	else if (start_flow(connection, INWARD, UINT64_MAX) < 0 ||
		 await(connection, connection->inner, EV_READ | EV_PERSIST,
		       connection->dial.forwards ? on_request : on_hello, NULL) < 0)
		end_with(connection, ENOMEM);
}

static enum net_verdict judge(const struct net_event *record)
{
	if (record->port == SOME_PORT)
		return NET_UNLISTED;
	if (record->name[0])
		return net_judge_name(&broker->rules, record->name, record->port);
	return net_judge_literal(&broker->rules, &record->address, record->port,
				 route_is_own(broker->routes, &record->address));
}

static bool has_credential(const struct net_event *record)
{
	return net_has_credential(&broker->rules, record->name, record->port);
}

static void begin(int socket, const struct net_event *target, bool from_proxy)
{
	struct connection *connection = xcalloc(1, sizeof(*connection));
	struct net_event *record = &connection->record;

	*connection = (struct connection){
		.record = *target,
		.started_ms = clock_ms(),
		.inner = socket,
		.outer = -1,
		.dial = { broker, record, on_dialled, connection, .socket = -1 },
		.course = from_proxy		   ? FROM_PROXY
			  : has_credential(target) ? TO_PROXY
						   : END_TO_END,
	};
	LIST_INSERT_HEAD(&connections, connection, link);
	socket_prepare(socket);
	record->verdict =
		++count > broker->plan.max_connections ? NET_MAX_CONNECTIONS : judge(record);
	if (record->verdict == NET_ALLOWED && connection->course != TO_PROXY)
		dial_start(&connection->dial);
	else if (record->verdict != NET_ALLOWED ||
		 await(connection, socket, EV_READ | EV_PERSIST, on_hello, NULL) < 0)
		end(connection);
}

static void hear_proxy(evutil_socket_t link, short what, void *none)
{
	AUTO_MESSAGE struct message order = { 0 };
	struct net_event target = { 0 };

	(void)what;
	(void)none;
	if (message_receive(link, &order) <= 0 || order.type != MSG_DIAL)
		return;
	target.port = order.net_event.port;
	text_copy(target.name, sizeof(target.name), order.net_event.name);
	if (has_credential(&target))
		begin(take_fd(&order.fds[0]), &target, true);
}

/* The socket's own address is the one that the agent dialled. */
static void take_in(int socket)
{
	static const struct address resolver = RESOLVER;
	union socket_address dialled = { 0 };
	socklen_t size = sizeof(dialled);
	struct address address;

	getsockname(socket, &dialled.any, &size);

	const uint16_t port = address_from_socket(&dialled, &address);
	if (port == RESOLVER_PORT && memcmp(&address, &resolver, sizeof(address)) == 0) {
		name_server_take(socket);
		return;
	}

	const int index = name_index(&address);
	struct net_event target = { .port = port };
	if (index >= 0 && names_use((unsigned)index)[0])
		text_copy(target.name, sizeof(target.name), names_use((unsigned)index));
	else
		target.address = address;
	begin(socket, &target, false);
}

static void resume(evutil_socket_t none, short what, void *event)
{
	(void)none;
	(void)what;
	event_add(event, NULL);
}

static void on_connection(evutil_socket_t listener, short what, void *none)
{
	static const struct timeval pause = { 0, OUT_OF_FILES_US };
	const int socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	(void)what;
	(void)none;
	if (socket >= 0)
		take_in(socket);
	else if (errno != EAGAIN && errno != ECONNABORTED &&
		 event_base_once(broker->events, -1, EV_TIMEOUT, resume, accepting, &pause) == 0)
		event_del(accepting);
}

int connections_start(const struct broker *of, int listener)
{
	static struct event *dials;

	broker = of;
	if (broker->link >= 0 && (!(dials = event_new(broker->events, broker->link,
						      EV_READ | EV_PERSIST, hear_proxy, NULL)) ||
				  event_add(dials, NULL) < 0))
		return -1;
	accepting = event_new(broker->events, listener, EV_READ | EV_PERSIST, on_connection, NULL);
	return accepting ? event_add(accepting, NULL) : -1;
}

static bool is_still_allowed(const struct connection *connection)
{
	const struct net_event *record = &connection->record;

	return judge(record) == NET_ALLOWED &&
	       has_credential(record) == (connection->course != END_TO_END) &&
	       dial_is_still_allowed(&connection->dial, connection->outer >= 0) &&
	       (!record->server_name[0] ||
		net_judge_server_name(&broker->rules, record->name, record->port,
				      record->server_name) == NET_ALLOWED);
}

void connections_review(bool all)
{
	for (struct connection *next, *each = LIST_FIRST(&connections); each; each = next) {
		next = LIST_NEXT(each, link);
		if (all || !is_still_allowed(each))
			end_with(each, ECANCELED);
	}
}
