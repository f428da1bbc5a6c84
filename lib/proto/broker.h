/* To a jail's broker, and back. */
#pragma once

#include "lib/policy/net_judge.h"

enum {
	MSG_BROKER = 17,
	MSG_RULES, /* the bandwidth, and a memory file of rules. It is answered with MSG_OK */
	MSG_NET_DENIED,
	MSG_NET_CONNECTION,
};

#define PROXY_PASSWORD_MAX 1025

enum {
	BROKER_ROOT,
	BROKER_RESOLVER,
	BROKER_LISTENER,
	BROKER_NAMES,
	BROKER_GATE,
	BROKER_REPORTS,
	BROKER_FDS
};
struct broker_plan {
	uint64_t max_connections;
	uint32_t id;	     /* of its user and group */
	uint16_t proxy_port; /* 0 without a proxy */
	char proxy[NET_NAME_MAX];
	char proxy_password[PROXY_PASSWORD_MAX];
	uint8_t unused[3]; /* so that plans can be compared as bytes */
};

/* A lookup or a connection. What is not known is zero. */
struct net_event {
	uint64_t sent, received, duration_ms;
	struct address address;
	enum net_verdict verdict;
	int32_t error;
	uint32_t proxied;
	uint16_t port, proxy_status;
	char name[NET_NAME_MAX];
	char server_name[NET_NAME_MAX];
};

/* All that the broker sees of the host, as copies. */
#define BROKER_HOST_FILES                                                                          \
	{                                                                                          \
		"/etc/resolv.conf", "/etc/hosts", "/etc/gai.conf", "/etc/host.conf"                \
	}
