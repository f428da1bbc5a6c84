/*
 * Sends the admin's questions and decisions to live jails. The monitor acts on a decision itself,
 * and passes a question on to the warden.
 */
#pragma once

#include "lib/proto/request.h"
#include "lib/store/registry.h"

/* NULL for a refusal, or for no answer. `word` may be NULL. */
json_t *warden_ask(const struct jail_entry *jail, enum verb verb, const char *word,
		   struct error *err);

/*
 * Asks the wardens of an account's jails, of those that an id can be from, or for NULL of all.
 * Returns their answers, each with "account" and "jail", the newest jail's last. If there are none,
 * err has the last refusal, or is empty. `word` may be NULL.
 */
json_t *wardens_ask(const char *account, const char *id, enum verb verb, const char *word,
		    struct error *err);
