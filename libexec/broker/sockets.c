#include "libexec/broker/sockets.h"

#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include "lib/base/address_parse.h"
#include "lib/base/cleanup.h"
#include "libexec/broker/wire.h"

/* The agent's own keep-alives end at the broker, and a router on the way may want to see some. */
#define KEEP_ALIVE_SECONDS 120

static void set(int socket, int level, int name, int value)
{
	setsockopt(socket, level, name, &value, sizeof(value));
}

static void set_abortive(int socket, bool abortive)
{
	setsockopt(socket, SOL_SOCKET, SO_LINGER, &(struct linger){ abortive, 0 },
		   sizeof(struct linger));
}

void socket_prepare(int socket)
{
	set(socket, IPPROTO_TCP, TCP_NODELAY, 1);
	/* Out of line, an urgent byte could be seen in a hello and then not be passed on. */
	set(socket, SOL_SOCKET, SO_OOBINLINE, 1);
	set_abortive(socket, true);
}

int socket_dial(const struct address *address, uint16_t port)
{
	union socket_address peer;
	const socklen_t size = address_to_socket(address, port, &peer);
	AUTO_CLOSE int fd =
		socket(peer.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -1;
	socket_prepare(fd);
	set(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
	set(fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEP_ALIVE_SECONDS);
	return connect(fd, &peer.any, size) < 0 && errno != EINPROGRESS ? -1 : take_fd(&fd);
}

void socket_end_cleanly(int socket)
{
	set_abortive(socket, false);
}

void socket_await_sent(int socket)
{
	set(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, 1);
}

size_t socket_queued(int socket)
{
	int queued = 0;

	ioctl(socket, FIONREAD, &queued);
	return (size_t)queued;
}

ssize_t socket_peek(int socket, const uint8_t **bytes)
{
	static uint8_t buffer[HELLO_MAX];
	const ssize_t seen = recv(socket, buffer, sizeof(buffer), MSG_PEEK);

	*bytes = buffer;
	if (seen > 0)
		set(socket, SOL_SOCKET, SO_RCVLOWAT, (int)seen + 1);
	return seen;
}

void socket_stop_peeking(int socket)
{
	set(socket, SOL_SOCKET, SO_RCVLOWAT, 1);
}
