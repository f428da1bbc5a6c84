/* May this name, address and port be reached? Pure. The broker and `why` both ask here. */
#pragma once

#include "lib/policy/net_rule.h"

enum net_verdict {
	NET_ALLOWED,
	NET_UNLISTED,
	NET_DENIED,
	NET_PRIVATE,
	NET_OWN,
	NET_METADATA,
	NET_UNUSABLE,
	NET_NOT_TCP,
	NET_BAD_NAME,
	NET_WRONG_SERVER_NAME,
	NET_NO_SERVER_NAME,
	NET_BAD_HELLO,
	NET_MAX_CONNECTIONS,
	NET_MAX_NAMES,
	NET_CREDENTIAL_NAME,
	NET_VERDICTS,
};

/* For a lookup, which has no port yet. */
#define SOME_PORT 0

/* `name` is normal. */
enum net_verdict net_judge_name(const struct net_rules *rules, const char *name, uint16_t port);

/* The name's allowed ports, ascending. The last of `most` ranges stretches over all the rest. */
size_t net_name_ports(const struct net_rules *rules, const char *name, struct port_range *ranges,
		      size_t most);

/* An address that an allowed name resolved to. `own` says that it is one of the host's. */
enum net_verdict net_judge_resolved(const struct net_rules *rules, const struct address *address,
				    uint16_t port, bool own);

/* An address that the agent named itself. */
enum net_verdict net_judge_literal(const struct net_rules *rules, const struct address *address,
				   uint16_t port, bool own);

/* What net_target_parse() gave, as far as it can be told without a lookup. */
enum net_verdict net_judge_target(const struct net_rules *rules, const struct net_rule *target);

/*
 * The server name in a TLS hello, or "" if the client sent none or spoke something else. `name` is
 * the one that was dialled, or "" for an address.
 */
enum net_verdict net_judge_server_name(const struct net_rules *rules, const char *name,
				       uint16_t port, const char *server_name);

/* Whether the credential proxy takes the connections to that name and port. */
bool net_has_credential(const struct net_rules *rules, const char *name, uint16_t port);

/* Whether `no_proxy` has that name, or else each of its addresses. The name may be empty. */
bool net_is_direct(const struct net_rules *rules, const char *name, const struct address *addresses,
		   size_t count, uint16_t port);

/* The verdict's one word, for the audit log. */
const char *net_verdict_name(enum net_verdict verdict);
