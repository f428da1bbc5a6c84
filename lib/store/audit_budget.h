/* How much of the log each account may fill, for each class of event apart. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/json.h"

/*
 * Charges the event, and returns whether it is to be written; otherwise it is counted. What must
 * never be left out is written on credit. Sets *counts to an object of counts when those are due.
 */
bool budget_admit(const json_t *event, json_t **counts);

/*
 * How long it takes until the event's class is out of debt. Whatever causes such events must wait.
 */
uint64_t budget_wait_ms(const char *account, const char *event);

/* How many events of each class there have been since boot, written or not. */
json_t *budget_totals(const char *account);
