/* What becomes of one exchange: judged, approved, given the credential, masked, and reported. */
#pragma once

#include "libexec/proxy/decide.h"

/* The warden's socket. */
void courses_report_to(int socket);

/* Does what can be done now. False if that was nothing. */
bool course_advance(struct exchange *exchange, const struct destination *destination);

/* Whether the request is to be at a server. If it is there and this turns false, it is broken off.
 */
bool course_needs_server(const struct exchange *exchange);

/* In how many milliseconds it has something to do even if nothing comes, or UNLIMITED. */
uint64_t course_patience_ms(const struct exchange *exchange);

void course_end(struct exchange *exchange);
