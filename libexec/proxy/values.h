/* The credentials' values, which the monitor has fetched when they are needed and not fresh. */
#pragma once

#include "lib/proto/message.h"

enum value_state { VALUE_READY, VALUE_COMING, VALUE_FAILED };

/* With VALUE_READY, `text` is valid until values_hear(). */
enum value_state value_get(const char *credential, const char **text);

/* A server has refused it, so it may have been replaced early. */
void value_doubt(const char *credential);

/* Takes in a MSG_VALUE. Returns the host's trusted authorities, allocated, or NULL. */
char *values_hear(const struct message *news);
