/* TLS towards the jail, and towards servers. */
#pragma once

#include <event2/bufferevent.h>
#include <stdbool.h>

#include "lib/base/error.h"

/* `identity` is our key and certificate, in PEM. */
int tls_start(struct event_base *events, const char *identity, struct error *err);

/* From now on, a server's certificate must come from one of these authorities. */
void tls_trust(const char *bundle);

bool tls_can_verify(void);

/* Both take the socket, and return NULL if memory is short. The first has chosen the protocol. */
struct bufferevent *tls_accept(int socket);
struct bufferevent *tls_connect(int socket, const char *host, bool offers_http2);

bool tls_chose_http2(struct bufferevent *stream);

/* What is wrong with the server's certificate, or NULL. */
const char *tls_distrust(struct bufferevent *stream);

void tls_close(struct bufferevent *stream, bool cleanly);
