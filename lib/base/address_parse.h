/* Addresses from text, and to and from the socket calls. */
#pragma once

#include "lib/base/address.h"
#include "lib/base/error.h"

union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* Dotted decimal, or IPv6 without brackets. */
bool address_parse(const char *text, struct address *address);

/* Returns the port. */
uint16_t address_from_socket(const union socket_address *socket, struct address *address);

/* Returns the size. */
socklen_t address_to_socket(const struct address *address, uint16_t port,
			    union socket_address *socket);

/* ADDRESS or ADDRESS/BITS, with no bit set behind those. */
int prefix_parse(const char *text, struct prefix *prefix, struct error *err);
