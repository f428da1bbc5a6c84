#include "lib/base/address_parse.h"

#include <arpa/inet.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"

bool address_parse(const char *text, struct address *address)
{
	*address = (struct address)ADDRESS_V4(0, 0, 0, 0);
	return inet_pton(AF_INET, text, address->bytes + V4_AT) == 1 ||
	       inet_pton(AF_INET6, text, address->bytes) == 1;
}

uint16_t address_from_socket(const union socket_address *socket, struct address *address)
{
	if (socket->any.sa_family == AF_INET) {
		*address = address_from_v4(&socket->v4.sin_addr);
		return ntohs(socket->v4.sin_port);
	}
	memcpy(address->bytes, &socket->v6.sin6_addr, sizeof(address->bytes));
	return ntohs(socket->v6.sin6_port);
}

socklen_t address_to_socket(const struct address *address, uint16_t port,
			    union socket_address *socket)
{
	if (address_is_v4(address)) {
		socket->v4 = (struct sockaddr_in){ .sin_family = AF_INET, .sin_port = htons(port) };
		memcpy(&socket->v4.sin_addr, address->bytes + V4_AT, sizeof(struct in_addr));
		return sizeof(socket->v4);
	}
	socket->v6 = (struct sockaddr_in6){ .sin6_family = AF_INET6, .sin6_port = htons(port) };
	memcpy(&socket->v6.sin6_addr, address->bytes, sizeof(address->bytes));
	return sizeof(socket->v6);
}

int prefix_parse(const char *text, struct prefix *prefix, struct error *err)
{
	const char *slash = strchrnul(text, '/');
	AUTO_FREE char *first = xstrndup(text, (size_t)(slash - text));
	const unsigned most = strchr(first, ':') ? 128 : 32;
	uint64_t bits = most;

	if (!address_parse(first, &prefix->address))
		return fail(err, "\"%.60s\" is not an address; write one like 10.1.2.3 or fd12::1",
			    first);
	if (*slash && (!text_number(slash + 1, &bits) || bits > most || strpbrk(slash, " \t\n")))
		return fail(err, "\"%.60s\" needs 0 to %u after the /", text, most);
	prefix->bits = (uint8_t)(bits + 128 - most);

	const struct prefix start = prefix_start(prefix);
	if (memcmp(&start.address, &prefix->address, sizeof(start.address)) == 0)
		return 0;

	AUTO_FREE char *meant = prefix_format(&start, false);
	return fail(err, "\"%.60s\" is within a range; write %s, or the address alone", text,
		    meant);
}
