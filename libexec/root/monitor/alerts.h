/* The `alert` rules. They count for the whole account, since each command may have a new jail. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/json.h"

void alerts_count(const char *kind);

/* As jail_log(), and counts the event. */
int alerts_log(const char *event, json_t *details, struct error *err);
