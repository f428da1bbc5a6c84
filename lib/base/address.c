#include "lib/base/address.h"

#include <arpa/inet.h>
#include <string.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"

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

struct address address_from_v4(const void *bytes)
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
		return address_from_v4(address->bytes + V4_AT);
	return prefix_holds(&six_to_four, address) ? address_from_v4(address->bytes + 2) : *address;
}

const struct address_range *address_range(const struct address *address)
{
	const struct address plain = address_unwrap(address);
	const struct address_range *range = ranges;

	while (!prefix_holds(&range->prefix, &plain))
		range++;
	return range;
}

char *address_format(const struct address *address)
{
	const bool v4 = address_is_v4(address);
	char text[INET6_ADDRSTRLEN] = "";

	inet_ntop(v4 ? AF_INET : AF_INET6, address->bytes + (v4 ? V4_AT : 0), text, sizeof(text));
	return xstrdup(text);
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

struct prefix prefix_start(const struct prefix *prefix)
{
	struct prefix start = *prefix;

	for (unsigned bit = prefix->bits; bit < 128; bit++)
		start.address.bytes[bit / 8] &= (uint8_t) ~(0x80U >> bit % 8);
	return start;
}
