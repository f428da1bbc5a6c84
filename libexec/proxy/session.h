/* A connection from the jail, with the connections to its server that it needs. */
#pragma once

#include <event2/event.h>

#include "libexec/proxy/decide.h"

/* `link` leads to the broker, which dials. */
void sessions_start(struct event_base *events, int link);

/* Takes the socket. */
void session_begin(int socket, const struct destination *destination);

/* After news that a request may have waited for. */
void sessions_advance(void);

void sessions_end(void);
