/* What the broker does with a TCP socket. None of them blocks. */
#pragma once

#include <sys/types.h>

#include "lib/base/address.h"

/* Passes small writes on at once, and has close() reset: a lost stream must not look whole. */
void socket_prepare(int socket);

/* Starts a connection. */
int socket_dial(const struct address *address, uint16_t port);

/* Has close() end the stream in the ordinary way after all. */
void socket_end_cleanly(int socket);

/* Has the socket be writable only once all has been sent. */
void socket_await_sent(int socket);

size_t socket_queued(int socket);

/*
 * Looks at what has come without taking it; *bytes lasts until the next call. The socket is next
 * readable when there is more, or an end.
 */
ssize_t socket_peek(int socket, const uint8_t **bytes);
void socket_stop_peeking(int socket);
