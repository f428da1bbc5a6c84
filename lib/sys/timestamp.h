/* The time of an event. */
#pragma once

#include "lib/base/json.h"

/* The time now in UTC, as RFC 3339 with milliseconds. */
json_t *json_time(void);
