/* Which credential a request gets, if any, and what to say if none. Pure. */
#pragma once

#include "lib/policy/credential_judge.h"
#include "lib/proto/proxy.h"
#include "libexec/proxy/exchange.h"
#include "libexec/proxy/wire_push.h"

/* Where a connection leads, and all of the jail's credentials, in the policy's order. */
struct destination {
	char host[NET_NAME_MAX];
	uint16_t port;
	const struct credential *credentials;
	size_t count;
};

struct decision {
	/* USE_SENT to send it, USE_WAITING to ask first, and any other to refuse. */
	enum use_outcome outcome;
	int status; /* of a refusal */
	const struct credential *credential;
	bool is_git, is_graphql;
	struct push push;
	char *question, *explanation, *setting;
};

/* False, with nothing in `decision`, while that depends on more of the body than has come. */
bool decide(const struct destination *destination, const struct exchange *exchange,
	    struct decision *decision);

/* Turns it into a refusal. Takes ownership of the explanation. */
void decision_refuse(struct decision *decision, enum use_outcome outcome, int status,
		     char *explanation);

void decision_free(struct decision *decision);
