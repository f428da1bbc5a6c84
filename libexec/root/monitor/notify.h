/* Tells the `notify` program, if there is one. */
#pragma once

#include "lib/base/json.h"

/* `details` stays the caller's. */
void notify(const char *event, json_t *details);
