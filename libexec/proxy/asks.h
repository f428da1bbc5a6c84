/* Requests that wait for an admin's approval. */
#pragma once

#include <sys/queue.h>

#include "lib/proto/message.h"

struct ask {
	TAILQ_ENTRY(ask) link;
	enum { ASK_SENT, ASK_WAITING, ASK_APPROVED, ASK_REFUSED } state;
	struct news news; /* the last */
	bool is_abandoned;
};

/* NULL while an earlier one has no first answer, since that does not say whose it is. */
struct ask *ask_begin(const char *question);

/* Frees it, and withdraws it if it still waits. */
void ask_end(struct ask *ask);

void asks_hear(const struct news *news);
