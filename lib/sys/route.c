#include "lib/sys/route.h"

#include <errno.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <string.h>
#include <unistd.h>

#define LOOPBACK_INDEX 1

struct packet {
	struct nlmsghdr header;
	union {
		struct ifinfomsg link;
		struct ifaddrmsg address;
		struct rtmsg route;
		struct nlmsgerr error;
		char room[1024];
	};
};

int route_open(void)
{
	return socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_ROUTE);
}

static void add_attribute(struct packet *packet, uint16_t type, const void *data, size_t size)
{
	const struct rtattr attribute = { (uint16_t)RTA_LENGTH(size), type };
	char *end = (char *)packet + packet->header.nlmsg_len;

	memcpy(end, &attribute, sizeof(attribute));
	memcpy(end + sizeof(attribute), data, size);
	packet->header.nlmsg_len += attribute.rta_len;
}

static uint8_t size_of(const struct address *address)
{
	return address_is_v4(address) ? sizeof(struct in_addr) : sizeof(struct in6_addr);
}

static uint8_t family_of(const struct address *address)
{
	return address_is_v4(address) ? AF_INET : AF_INET6;
}

static void add_address(struct packet *packet, uint16_t type, const struct address *address)
{
	add_attribute(packet, type, address->bytes + sizeof(address->bytes) - size_of(address),
		      size_of(address));
}

/* The kernel has answered by the time that send returns. The answer replaces the request. */
static int exchange(int socket, struct packet *packet)
{
	if (send(socket, packet, packet->header.nlmsg_len, 0) < 0 ||
	    recv(socket, packet, sizeof(*packet), 0) < 0)
		return -1;
	errno = packet->header.nlmsg_type == NLMSG_ERROR ? -packet->error.error : 0;
	return errno ? -1 : 0;
}

#define HEADER(type, body, flags)                                                                  \
	{                                                                                          \
		.nlmsg_len = NLMSG_LENGTH(sizeof(struct body)), .nlmsg_type = (type),              \
		.nlmsg_flags = NLM_F_REQUEST | (flags)                                             \
	}

int route_raise_loopback(int socket)
{
	struct packet raise = {
		HEADER(RTM_SETLINK, ifinfomsg, NLM_F_ACK),
		.link = { .ifi_index = LOOPBACK_INDEX, .ifi_flags = IFF_UP, .ifi_change = IFF_UP },
	};

	return exchange(socket, &raise);
}

int route_claim_all(int socket, const struct address *own)
{
	static const uint32_t device = LOOPBACK_INDEX;
	struct packet address = {
		HEADER(RTM_NEWADDR, ifaddrmsg, NLM_F_ACK | NLM_F_CREATE),
		.address = { family_of(own), size_of(own) * 8, IFA_F_NODAD, RT_SCOPE_UNIVERSE,
			     LOOPBACK_INDEX },
	};
	struct packet route = {
		HEADER(RTM_NEWROUTE, rtmsg, NLM_F_ACK | NLM_F_CREATE),
		.route = { .rtm_family = family_of(own),
			   .rtm_table = RT_TABLE_MAIN,
			   .rtm_protocol = RTPROT_STATIC,
			   .rtm_scope = RT_SCOPE_HOST,
			   .rtm_type = RTN_LOCAL },
	};

	add_address(&address, IFA_LOCAL, own);
	add_attribute(&route, RTA_OIF, &device, sizeof(device));
	add_address(&route, RTA_PREFSRC, own);
	return exchange(socket, &address) < 0 ? -1 : exchange(socket, &route);
}

static bool is_own(int socket, const struct address *address)
{
	struct packet query = {
		HEADER(RTM_GETROUTE, rtmsg, 0),
		.route = { .rtm_family = family_of(address), .rtm_dst_len = size_of(address) * 8 },
	};

	add_address(&query, RTA_DST, address);
	/*
	 * These stand for no route, and for routes of the types unreachable, prohibit, blackhole.
	 */
	if (exchange(socket, &query) < 0)
		return errno != ENETUNREACH && errno != EHOSTUNREACH && errno != EACCES &&
		       errno != EINVAL && errno != EOPNOTSUPP;
	return query.header.nlmsg_type != RTM_NEWROUTE || query.route.rtm_type != RTN_UNICAST;
}

bool route_is_own(int socket, const struct address *address)
{
	const struct address plain = address_unwrap(address);

	return is_own(socket, address) ||
	       (address_is_v4(&plain) != address_is_v4(address) && is_own(socket, &plain));
}
