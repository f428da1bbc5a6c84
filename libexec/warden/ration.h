/* A rate at which what comes too fast is left out, and not slowed. */
#pragma once

#include <stdbool.h>

#include "lib/base/rate.h"

/* Charges the cost if it fits in the burst, and returns whether it did. */
bool rate_take(struct rate *rate, uint64_t cost, uint64_t burst, uint64_t now);
