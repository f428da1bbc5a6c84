#pragma once

#include "libexec/broker/wire.h"

/* False for anything but a query with one whole question. */
bool dns_parse(const uint8_t *bytes, size_t length, struct dns_query *query);

/* Returns the answer's length. `address` is of IPv4, or NULL. */
size_t dns_answer(const struct dns_query *query, enum dns_code code, const struct address *address,
		  uint8_t answer[DNS_PACKET_MAX]);
