#include "lib/address.h"

#include <arpa/inet.h>

#include "lib/cleanup.h"
#include "lib/text.h"

#define V4_AT 12
#define V4_BITS 96

static const struct prefix all_v4 = PREFIX_V4(0, 0, 0, 0, 0);

/* The first that fits counts. From IANA's special-purpose registries and the clouds' manuals. */
static const struct address_range ranges[] = {
	{ PREFIX_V4(169, 254, 169, 0, 24), ADDRESS_METADATA },	      /* most clouds */
	{ PREFIX_V4(169, 254, 170, 0, 24), ADDRESS_METADATA },	      /* AWS containers */
	{ PREFIX_V4(169, 254, 0, 23, 32), ADDRESS_METADATA },	      /* Tencent */
	{ PREFIX_V4(169, 254, 42, 42, 32), ADDRESS_METADATA },	      /* Scaleway */
	{ PREFIX_V4(100, 100, 100, 200, 32), ADDRESS_METADATA },      /* Alibaba */
	{ PREFIX_V4(168, 63, 129, 16, 32), ADDRESS_METADATA },	      /* Azure */
	{ PREFIX_V4(192, 0, 0, 192, 32), ADDRESS_METADATA },	      /* Oracle */
	{ PREFIX_V6(32, 0xfd, 0x00, 0x0e, 0xc2), ADDRESS_METADATA },  /* AWS */
	{ PREFIX_V6(64, 0xfd, 0x20, 0x00, 0xce), ADDRESS_METADATA },  /* Google */
	{ PREFIX_V6(64, 0xfd, 0x00, 0x00, 0xc1), ADDRESS_METADATA },  /* Oracle */
	{ PREFIX_V6(120, 0xfd, 0x00, 0x00, 0x42), ADDRESS_METADATA }, /* Scaleway */
	{ PREFIX_V6(64, 0xfd, 0x00, 0xa9, 0xfe, 0xa9, 0xfe), ADDRESS_METADATA }, /* Akamai */

	{ PREFIX_V4(127, 0, 0, 0, 8), ADDRESS_LOOPBACK },
	{ PREFIX_V4(0, 0, 0, 0, 8), ADDRESS_UNUSABLE },
	{ PREFIX_V4(224, 0, 0, 0, 4), ADDRESS_UNUSABLE },
	{ PREFIX_V4(255, 255, 255, 255, 32), ADDRESS_UNUSABLE },
	{ PREFIX_V4(10, 0, 0, 0, 8), ADDRESS_PRIVATE },
	{ PREFIX_V4(172, 16, 0, 0, 12), ADDRESS_PRIVATE },
	{ PREFIX_V4(192, 168, 0, 0, 16), ADDRESS_PRIVATE },
	{ PREFIX_V4(100, 64, 0, 0, 10), ADDRESS_PRIVATE },
	{ PREFIX_V4(169, 254, 0, 0, 16), ADDRESS_PRIVATE },
	{ PREFIX_V4(192, 0, 0, 0, 24), ADDRESS_PRIVATE },
	{ PREFIX_V4(192, 0, 2, 0, 24), ADDRESS_PRIVATE },
	{ PREFIX_V4(192, 88, 99, 0, 24), ADDRESS_PRIVATE },
	{ PREFIX_V4(198, 18, 0, 0, 15), ADDRESS_PRIVATE },
	{ PREFIX_V4(198, 51, 100, 0, 24), ADDRESS_PRIVATE },
	{ PREFIX_V4(203, 0, 113, 0, 24), ADDRESS_PRIVATE },
	{ PREFIX_V4(240, 0, 0, 0, 4), ADDRESS_PRIVATE },
	{ PREFIX_V4(0, 0, 0, 0, 0), ADDRESS_PUBLIC },

	{ PREFIX_V6(128, [15] = 1), ADDRESS_LOOPBACK },
	{ PREFIX_V6(7, 0xfc), ADDRESS_PRIVATE },
	{ PREFIX_V6(32, 0x20, 0x01, 0x0d, 0xb8), ADDRESS_PRIVATE },
	{ PREFIX_V6(20, 0x3f, 0xff), ADDRESS_PRIVATE },
	{ PREFIX_V6(23, 0x20, 0x01), ADDRESS_UNUSABLE }, /* Teredo, and IETF protocols */
	{ PREFIX_V6(3, 0x20), ADDRESS_PUBLIC },
	{ PREFIX_V6(0, 0), ADDRESS_UNUSABLE },
};

static bool agree(const struct address *a, const struct address *b, unsigned bits)
{
	const unsigned whole = bits / 8, rest = bits % 8;

	return memcmp(a->bytes, b->bytes, whole) == 0 &&
	       (rest == 0 || (a->bytes[whole] ^ b->bytes[whole]) >> (8 - rest) == 0);
}

bool address_is_v4(const struct address *address)
{
	return agree(address, &all_v4.address, V4_BITS);
}

bool address_is_set(const struct address *address)
{
	return !agree(address, &(struct address){ 0 }, 128);
}

bool prefix_holds(const struct prefix *prefix, const struct address *address)
{
	return address_is_v4(&prefix->address) == address_is_v4(address) &&
	       agree(&prefix->address, address, prefix->bits);
}

static struct address from_v4(const void *bytes)
{
	struct address address = all_v4.address;

	memcpy(address.bytes + V4_AT, bytes, sizeof(struct in_addr));
	return address;
}

struct address address_unwrap(const struct address *address)
{
	static const struct prefix nat64 = PREFIX_V6(96, 0x00, 0x64, 0xff, 0x9b);
	static const struct prefix six_to_four = PREFIX_V6(16, 0x20, 0x02);

	if (prefix_holds(&nat64, address))
		return from_v4(address->bytes + V4_AT);
	return prefix_holds(&six_to_four, address) ? from_v4(address->bytes + 2) : *address;
}

const struct address_range *address_range(const struct address *address)
{
	const struct address plain = address_unwrap(address);
	const struct address_range *range = ranges;

	while (!prefix_holds(&range->prefix, &plain))
		range++;
	return range;
}

bool address_parse(const char *text, struct address *address)
{
	*address = all_v4.address;
	return inet_pton(AF_INET, text, address->bytes + V4_AT) == 1 ||
	       inet_pton(AF_INET6, text, address->bytes) == 1;
}

char *address_format(const struct address *address)
{
	const bool v4 = address_is_v4(address);
	char text[INET6_ADDRSTRLEN] = "";

	inet_ntop(v4 ? AF_INET : AF_INET6, address->bytes + (v4 ? V4_AT : 0), text, sizeof(text));
	return xstrdup(text);
}

uint16_t address_from_socket(const union socket_address *socket, struct address *address)
{
	if (socket->any.sa_family == AF_INET) {
		*address = from_v4(&socket->v4.sin_addr);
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

	struct prefix start = *prefix;
	for (unsigned bit = prefix->bits; bit < 128; bit++)
		start.address.bytes[bit / 8] &= (uint8_t) ~(0x80U >> bit % 8);
	if (agree(&start.address, &prefix->address, 128))
		return 0;

	AUTO_FREE char *meant = prefix_format(&start, false);
	return fail(err, "\"%.60s\" is within a range; write %s, or the address alone", text,
		    meant);
}

char *prefix_format(const struct prefix *prefix, bool bracketed)
{
	const bool v4 = address_is_v4(&prefix->address);
	AUTO_FREE char *address = address_format(&prefix->address);
	char *text = xformat(bracketed && !v4 ? "[%s]" : "%s", address);

	if (prefix->bits < 128)
		xappend(&text, "/%d", prefix->bits - (v4 ? V4_BITS : 0));
	return text;
}
