/* What the agent's commands can find out about the jail that they are in. */
#pragma once

#include "cli/common/command.h"
#include "lib/base/json.h"
#include "lib/proto/message.h"

/* What the builder wrote down about this jail. */
json_t *jail_read_status(struct error *err);

/* Connects to the warden, and sends a request. Returns the socket. */
int jail_send(struct request *request, const char *reason, const char *const *words,
	      struct error *err);

/*
 * The next answer that is final or has descriptors, which go to `holder` unless that is NULL. What
 * comes before it is reported on stderr. NULL for a refusal.
 */
json_t *jail_hear(int socket, struct message *holder, struct error *err);

/* One request with at most one word, and its answer. */
json_t *jail_ask(enum verb verb, const char *word, struct error *err);

/* Reads --for or --wait into a request's field. Returns 0, or EXIT_USAGE after saying why. */
struct arguments;
int read_seconds(const struct arguments *arguments, int option, uint32_t *seconds);
