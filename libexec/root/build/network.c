#include "libexec/root/build/network.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>

#include "lib/base/address_parse.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/policy/net_policy.h"
#include "lib/proto/jail_network.h"
#include "lib/proto/message.h"
#include "lib/store/secret.h"
#include "lib/sys/route.h"
#include "libexec/root/build/namespaces.h"

/* For some thousand lookups that come at once, before the broker has started. */
#define QUESTIONS_BYTES (2 * MIB)

/* A socket belongs for good to the namespace that it was made in. */
static int socket_inside(const struct jail *jail, int family, int type, int protocol)
{
	AUTO_CLOSE int outside = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);

	if (outside < 0 || setns(jail->fds[FD_NETWORK], CLONE_NEWNET) < 0)
		return -1;

	const int made = socket(family, type | SOCK_CLOEXEC | SOCK_NONBLOCK, protocol);
	const int problem = errno;
	/* In the jail's network a broker would reach nothing. Exiting ends the jail. */
	if (setns(outside, CLONE_NEWNET) < 0)
		message_give_up(jail->caller, "leave the jail's network namespace");
	errno = problem;
	return made;
}

/* With SO_REUSEADDR, the agent can still serve this port on its own addresses. */
static int bind_inside(const struct jail *jail, int family, int type)
{
	static const struct address resolver = RESOLVER;
	static const int on = 1, off = 0;
	union socket_address address = { .v6 = { .sin6_family = AF_INET6,
						 .sin6_port = htons(RESOLVER_PORT) } };
	AUTO_CLOSE int fd = socket_inside(jail, family, type, 0);

	memcpy(&address.v6.sin6_addr, resolver.bytes, sizeof(resolver.bytes));
	if (family == AF_INET)
		address_to_socket(&resolver, RESOLVER_PORT, &address);
	/* The listener gets its connections from the gate, so any port would do. */
	if (type == SOCK_STREAM)
		address.v4.sin_port = htons(1);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0 ||
	    setsockopt(fd, IPPROTO_IP, IP_FREEBIND, &on, sizeof(on)) < 0 ||
	    (family == AF_INET6 &&
	     setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off)) < 0) ||
	    bind(fd, &address.any, sizeof(address)) < 0)
		return -1;
	return take_fd(&fd);
}

/* A host may have IPv6 switched off, in its kernel or for new devices. */
static int claim_addresses(const struct jail *jail)
{
	static const struct address v4 = JAIL_V4, v6 = JAIL_V6;
	AUTO_CLOSE int routes = socket_inside(jail, AF_NETLINK, SOCK_RAW, 0);

	if (routes < 0 || route_raise_loopback(routes) < 0 || route_claim_all(routes, &v4) < 0)
		return -1;
	return route_claim_all(routes, &v6) < 0 && errno != EOPNOTSUPP && errno != EACCES ? -1 : 0;
}

static int open_sockets(const struct jail *jail, int *fds)
{
	static const int room = QUESTIONS_BYTES;

	if ((fds[FD_RESOLVER] = bind_inside(jail, AF_INET, SOCK_DGRAM)) < 0 ||
	    setsockopt(fds[FD_RESOLVER], SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)) < 0)
		return -1;
	if ((fds[FD_LISTENER] = bind_inside(jail, AF_INET6, SOCK_STREAM)) < 0 &&
	    errno == EAFNOSUPPORT)
		fds[FD_LISTENER] = bind_inside(jail, AF_INET, SOCK_STREAM);
	return fds[FD_LISTENER] < 0 ? -1 : listen(fds[FD_LISTENER], SOMAXCONN);
}

static int make_name_table(int *fds)
{
	if ((fds[FD_NAMES] = memfd_create("names", MFD_CLOEXEC | MFD_ALLOW_SEALING)) < 0 ||
	    ftruncate(fds[FD_NAMES], sizeof(struct name_table)) < 0)
		return -1;
	return fcntl(fds[FD_NAMES], F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK);
}

int network_plan_broker(struct jail *jail, struct error *err)
{
	struct broker_plan *plan = &jail->plan->broker;
	struct net_rule proxy;
	const char *file;

	memset(plan, 0, sizeof(*plan));
	plan->id = jail->record.base + BROKER_ID;
	plan->max_connections = jail_setting(jail, KEY_MAX_CONNECTIONS);
	if (!policy_proxy(&jail->policy, &proxy, &file))
		return 0;

	AUTO_FREE char *address = address_format(&proxy.prefix.address);
	text_copy(plan->proxy, sizeof(plan->proxy), proxy.name[0] ? proxy.name : address);
	plan->proxy_port = proxy.ports.first;
	return file ? proxy_password_read(file, plan->proxy_password, err) : 0;
}

int network_build(struct jail *jail, struct error *err)
{
	if (network_plan_broker(jail, err) < 0 ||
	    (jail->fds[FD_NETWORK] = init_namespace(jail, "net", err)) < 0)
		return -1;
	if (claim_addresses(jail) < 0 || open_sockets(jail, jail->fds) < 0 ||
	    make_name_table(jail->fds) < 0)
		return fail_errno(err, "set up the jail's network");
	return 0;
}
