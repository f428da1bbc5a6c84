/*
 * Requests for which no client waits: its time ran out, it was killed, or there never was one,
 * since a refused connection has asked by itself.
 */
#pragma once

#include <jansson.h>

#include "lib/proto/message.h"

/* `tell` gets a line for the running commands when one is decided. */
void unattended_start(const char *account, const char *jail, void (*tell)(const char *line));

/* Asks for a host that was refused, if a ceiling says that a person may approve it. */
void unattended_ask_for(const char *host);

/* Takes over a client's request for that grant. `waiting` describes it. */
void unattended_keep(const char *grant, json_t *waiting);

/* Returns whether the notice is about one of these. */
bool unattended_hear(const struct message *notice);

struct standing {
	enum { STANDING_WAITS, STANDING_GRANTED, STANDING_DENIED } state;
	char id[ID_LENGTH + 1];
	json_t *waiting;  /* for the caller to release */
	uint64_t seconds; /* that are left of the grant */
	struct error refusal;
};

/* Hands the request for that grant, or its outcome, to a client that asks for the same. */
bool unattended_take(const char *grant, struct standing *standing);

/* Withdraws those with that id or grant, or for "" all. Returns how many. */
int unattended_withdraw(const char *which);

json_t *unattended_describe(void);
