/* What the agent asks for at run time: requests.c hears it, and the files named here do it. */
#pragma once

#include "libexec/warden/serve.h"

/* A connection to the jail's socket. It has one request under way at most. */
struct client {
	LIST_ENTRY(client) link;
	struct server *server;
	struct event *readable;
	int socket;
	struct request request;
	struct strings words;
	struct petition *petition; /* while it waits for an admin */
	struct run *run;	   /* while its tool runs */
};

/* Releases the answer. */
void client_answer(const struct client *client, json_t *answer);

/* Answers that the request has failed. Returns -1. */
int client_refuse(const struct client *client, const char *reason);

/* Does what an admin has approved. */
int client_fulfil(struct client *client, const char *id, const char *approver, struct error *err);

/* A new id for a request or a grant. */
int new_id(const struct server *server, char id[ID_LENGTH + 1], struct error *err);

/* grants.c: what it takes to start a grant. */
struct grant_order {
	struct grant *grant; /* taken over if it starts */
	const char *ceiling;
	const char *id, *reason;
	const char *approver; /* NULL under auto */
	uint64_t seconds;
	const struct client *holder; /* with which it ends, or NULL */
};

int grant_start(struct server *server, const struct grant_order *order, struct error *err);

/* Ends those with that id or text, or else that holder. Returns how many. */
unsigned grants_end(struct server *server, const char *which, const struct client *holder,
		    const char *reason);

json_t *grants_describe(const struct server *server);

/* approvals.c: has the client's request wait for an admin, who is shown `what`. */
int petition_start(struct client *client, const char *what, uint64_t seconds, struct error *err);
void petition_withdraw(struct petition *petition);

/* Fails unless a request with that id waits, and could be done if it is approved. */
int petition_decide(struct server *server, const char *id, bool approved, const char *admin,
		    struct error *err);

json_t *petitions_describe(const struct server *server);

/* tools.c: starts the client's tool in a jail of its own. */
int run_start(struct client *client, bool confirmed, struct error *err);
void run_abandon(struct run *run);
