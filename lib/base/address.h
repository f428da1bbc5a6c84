/* IP addresses, and which of them lead inward. Pure. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

/* An IPv4 address is kept in its IPv4-mapped form, so that it has only one. */
struct address {
	uint8_t bytes[16];
};

#define V4_AT 12
#define V4_BITS 96

struct prefix {
	struct address address;
	uint8_t bits; /* of 128 */
};

#define ADDRESS_V4(a, b, c, d)                                                                     \
	{                                                                                          \
		{                                                                                  \
			[10] = 0xff, 0xff, a, b, c, d                                              \
		}                                                                                  \
	}
#define PREFIX_V4(a, b, c, d, bits)                                                                \
	{                                                                                          \
		ADDRESS_V4(a, b, c, d), 96 + (bits)                                                \
	}
#define PREFIX_V6(bits, ...)                                                                       \
	{                                                                                          \
		{ { __VA_ARGS__ } }, bits                                                          \
	}

enum address_class {
	ADDRESS_PUBLIC,
	ADDRESS_PRIVATE, /* shut, unless the admin opens it */
	ADDRESS_LOOPBACK,
	ADDRESS_METADATA,
	ADDRESS_UNUSABLE, /* multicast, and what no TCP server has */
};

struct address_range {
	struct prefix prefix;
	enum address_class class;
};

/* From its four bytes. */
struct address address_from_v4(const void *bytes);

bool address_is_v4(const struct address *address);

/* False for the one that is all zeros. */
bool address_is_set(const struct address *address);

/* The IPv4 address that a NAT64 or 6to4 address leads to. Any other is returned as it is. */
struct address address_unwrap(const struct address *address);

/* The narrowest known range that holds the unwrapped address. */
const struct address_range *address_range(const struct address *address);

/* Allocated. */
char *address_format(const struct address *address);

/* An IPv6 prefix holds no IPv4 address. */
bool prefix_holds(const struct prefix *prefix, const struct address *address);

/* With an IPv6 address in brackets if `bracketed`. Allocated. */
char *prefix_format(const struct prefix *prefix, bool bracketed);

/* The same range, with the bits beyond its length cleared. */
struct prefix prefix_start(const struct prefix *prefix);
