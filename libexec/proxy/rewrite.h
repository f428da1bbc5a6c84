/* The changes that the proxy makes to a message's fields. It changes no body. */
#pragma once

#include "libexec/proxy/decide.h"
#include "libexec/proxy/masker.h"

/* Sets the credential's header, and teaches the masker each form in which it could come back. */
void rewrite_request(struct exchange *exchange, const struct destination *destination,
		     const struct decision *decision, const char *value, struct masker *masker);

/* For a response's head, or its trailers with LENGTH_UNKNOWN. */
void rewrite_response(struct fields *fields, int64_t length, const struct masker *masker);
