#include "libexec/broker/dial.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "libexec/broker/sockets.h"
#include "libexec/broker/wire_proxy.h"

#define NEXT_ADDRESS_SECONDS 2
#define PROXY_SECONDS 120
#define HTTP_PORT 80

static void disconnect(struct dial *dial)
{
	if (dial->event)
		event_free(dial->event);
	dial->event = NULL;
	close_fd(&dial->socket);
}

void dial_stop(struct dial *dial)
{
	lookup_cancel(&dial->waiter);
	disconnect(dial);
}

static void finish(struct dial *dial, int error)
{
	const int socket = error || dial->target->verdict ? -1 : take_fd(&dial->socket);

	dial->target->error = error;
	dial_stop(dial);
	dial->done(dial->context, socket);
}

static int await(struct dial *dial, short what, event_callback_fn callback, time_t seconds)
{
	if (dial->event)
		event_free(dial->event);
	dial->event = event_new(dial->broker->events, dial->socket, what, callback, dial);
	return dial->event
		       ? event_add(dial->event, seconds ? &(struct timeval){ seconds, 0 } : NULL)
		       : -1;
}

static void try_next(struct dial *dial, int error);

static void on_proxy_reply(evutil_socket_t socket, short what, void *context)
{
	struct dial *dial = context;
	const uint8_t *bytes = NULL;
	const ssize_t seen = what & EV_READ ? socket_peek(socket, &bytes) : -1;
	unsigned status = 0;
	const ssize_t header =
		seen > (ssize_t)dial->seen ? proxy_parse(bytes, (size_t)seen, &status) : -1;

	dial->seen = (size_t)seen;
	if (header == 0 && await(dial, EV_READ, on_proxy_reply, PROXY_SECONDS) == 0)
		return;
	/* As it is shipped, Squid opens tunnels to port 443 only. */
	if (dial->target->port == HTTP_PORT && header > 0 && (status == 403 || status == 405)) {
		dial->forwards = true;
		dial->next--;
		try_next(dial, EIO);
		return;
	}
	dial->target->proxy_status = (uint16_t)status;
	socket_stop_peeking(socket);
	/* What follows the header is the server's. */
	if (header > 0 && status / 100 == 2 &&
	    recv(socket, NULL, (size_t)header, MSG_TRUNC) == header)
		finish(dial, 0);
	else
		finish(dial, header > 0 ? ECONNREFUSED : what & EV_READ ? EPROTO : ETIMEDOUT);
}

char *dial_host(const struct dial *dial)
{
	return dial->target->name[0]
		       ? xstrdup(dial->target->name)
		       : prefix_format(&(struct prefix){ dial->target->address, 128 }, true);
}

static void ask_proxy(struct dial *dial)
{
	const struct net_event *target = dial->target;
	const char *password = dial->broker->plan.proxy_password;
	AUTO_FREE char *host = dial_host(dial);
	AUTO_FREE char *request = xformat("CONNECT %s:%u HTTP/1.1\r\nHost: %s:%u\r\n", host,
					  target->port, host, target->port);

	if (password[0])
		xappend(&request, "Proxy-Authorization: Basic %s\r\n", password);
	xappend(&request, "\r\n");
	if (send(dial->socket, request, strlen(request), 0) != (ssize_t)strlen(request) ||
	    await(dial, EV_READ, on_proxy_reply, PROXY_SECONDS) < 0)
		finish(dial, EIO);
}

static void on_connected(evutil_socket_t socket, short what, void *context)
{
	struct dial *dial = context;
	int error = ETIMEDOUT;
	socklen_t size = sizeof(error);

	/* A server may have spoken and gone already. Asking for the error would clear it. */
	if (what & EV_WRITE && socket_queued(socket))
		error = 0;
	else if (what & EV_WRITE)
		getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size);
	if (error) {
		try_next(dial, error);
		return;
	}
	if (dial->next > 1)
		lookup_prefer(dial->proxied ? dial->broker->plan.proxy : dial->target->name,
			      &dial->answer.addresses[dial->next - 1]);
	if (dial->proxied && !dial->forwards)
		ask_proxy(dial);
	else
		finish(dial, 0);
}

static void try_next(struct dial *dial, int error)
{
	while (dial->next < dial->answer.count) {
		const struct address *address = &dial->answer.addresses[dial->next++];
		const bool last = dial->next == dial->answer.count;

		if (!dial->proxied)
			dial->target->address = *address;
		disconnect(dial);
		dial->socket = socket_dial(address, dial->proxied ? dial->broker->plan.proxy_port
								  : dial->target->port);
		if (dial->socket >= 0 &&
		    await(dial, EV_WRITE, on_connected, last ? 0 : NEXT_ADDRESS_SECONDS) == 0)
			return;
		error = errno;
	}
	finish(dial, error);
}

static void on_proxy_found(void *context, const struct answer *answer)
{
	struct dial *dial = context;

	dial->answer = *answer;
	try_next(dial, EHOSTUNREACH);
}

static void go(struct dial *dial)
{
	dial->proxied =
		dial->broker->plan.proxy_port &&
		!net_is_direct(&dial->broker->rules, dial->target->name, dial->answer.addresses,
			       dial->answer.count, dial->target->port);
	dial->target->proxied = dial->proxied;
	dial->waiter.done = on_proxy_found;
	if (dial->proxied)
		lookup(dial->broker->plan.proxy, &dial->waiter);
	else
		try_next(dial, EHOSTUNREACH);
}

/* From here on only the checked addresses are used, so a second answer cannot lead elsewhere. */
static void on_found(void *context, const struct answer *answer)
{
	struct dial *dial = context;
	struct net_event *target = dial->target;
	struct address refused = { 0 };

	dial->answer = *answer;
	target->verdict = answer_sift(dial->broker, &dial->answer, target->port, &refused);
	dial->checked = dial->answer;
	if (target->verdict != NET_ALLOWED)
		target->address = refused;
	if (target->verdict != NET_ALLOWED || answer->problem == ANSWER_NOT_ASKED)
		finish(dial, target->verdict == NET_ALLOWED ? EAGAIN : 0);
	else
		go(dial);
}

bool dial_is_still_allowed(const struct dial *dial, bool connected)
{
	const struct net_event *target = dial->target;

	for (size_t i = 0; i < dial->checked.count; i++) {
		const struct address *address = &dial->checked.addresses[i];

		if ((!connected || dial->proxied ||
		     memcmp(address, &target->address, sizeof(*address)) == 0) &&
		    net_judge_resolved(&dial->broker->rules, address, target->port, false) !=
			    NET_ALLOWED)
			return false;
	}
	return true;
}

void dial_start(struct dial *dial)
{
	static const struct answer loopback = {
		.count = 2, .addresses = { ADDRESS_V4(127, 0, 0, 1), { { [15] = 1 } } }
	};

	dial->socket = -1;
	dial->waiter = (struct waiter){ .done = on_found, .context = dial };
	if (text_equal(dial->target->name, HOST_LOOPBACK_NAME)) {
		dial->answer = loopback;
		try_next(dial, 0);
	} else if (dial->target->name[0]) {
		lookup(dial->target->name, &dial->waiter);
	} else {
		dial->answer =
			(struct answer){ .count = 1, .addresses = { dial->target->address } };
		go(dial);
	}
}
