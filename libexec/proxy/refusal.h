/* The proxy's own answer, in the form that the client will show. Pure. */
#pragma once

#include "libexec/proxy/decide.h"

/* git reads the answer to a push only once it has sent all of it. */
bool refusal_needs_whole_request(const struct decision *decision);

/* Fills in and clears the whole response. */
void refusal_write(struct exchange *exchange, const struct decision *decision);
