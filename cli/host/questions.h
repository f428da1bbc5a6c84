/*
 * Sends the admin's questions and decisions to live jails. The monitor acts on a decision itself,
 * and passes a question on to the warden.
 */
#pragma once

#include "lib/proto/request.h"
#include "lib/store/registry.h"

struct question {
	enum verb verb;
	const char *word;   /* may be NULL */
	const char *reason; /* of a denial, for the agent; may be NULL */
	uint32_t seconds;   /* of an approval; 0 for as long as was asked */
};

/* NULL for a refusal, or for no answer. */
json_t *question_put(const struct jail_entry *jail, const struct question *question,
		     struct error *err);

/*
 * Asks the wardens of an account's jails, of those that an id can be from, or for NULL of all that
 * the caller may see. Returns their answers, each with "account" and "jail", the newest jail's
 * last. If there are none, err has the last refusal, or is empty.
 */
json_t *question_put_all(const char *account, const char *id, const struct question *question,
			 struct error *err);
