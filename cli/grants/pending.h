/* What waits for a decision and what has been granted, among the agents that the caller may see. */
#pragma once

#include <jansson.h>

#include "lib/base/error.h"

/* An object with the lists "waiting", "grants" (of live jails) and "given". `account` may be NULL.
 */
json_t *pending_gather(const char *account, struct error *err);

/* Prints one as a row of `requests`, with its reason. */
void pending_print(const json_t *entry, const char *state);
void pending_print_heading(void);
