/* How much of the log each account may fill, for each class of event apart. */
#pragma once

#include "lib/json.h"

/*
 * Whether an event of that size may be written; otherwise it is counted. Sets *counts to an object
 * of such counts when they are due to be logged.
 */
bool budget_admit(const char *account, const char *event, size_t size, json_t **counts);

/* How many events of each class there have been since boot, written or not. */
json_t *budget_totals(const char *account);
