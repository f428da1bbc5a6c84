/* The audit log's events for the journal, or without one for syslog. Neither is ever waited for. */
#pragma once

#include <stdbool.h>

#include "lib/base/json.h"

bool journal_is_there(void);

/* `line` is the event as JSON, with its newline. */
int journal_send(const json_t *event, const char *line);
