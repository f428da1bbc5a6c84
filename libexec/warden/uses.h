/* What the credential proxy reports. */
#pragma once

#include "lib/proto/proxy.h"

/* `tell` gives the running commands a line. */
void uses_start(void (*tell)(const char *notice));

/* Logs a use or a refusal. Returns as event_log() does. */
int64_t uses_note(const struct credential_use *use);

/* Logs those that the proxy has begun and will never finish. */
void uses_finish(void);
