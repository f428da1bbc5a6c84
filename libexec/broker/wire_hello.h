/* The server name in a TLS ClientHello: RFC 8446, sections 4.1.2 and 5.1, and RFC 6066. */
#pragma once

#include "libexec/broker/wire.h"

/* Looks at the first bytes that a client sends. */
enum hello hello_parse(const uint8_t *bytes, size_t length, char server_name[NET_NAME_MAX]);
