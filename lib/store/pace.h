/* How often a person may do a thing, across her commands. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "lib/base/error.h"

/* Charges `cost` and returns 0, or else returns how long until that fits in `burst`. In seconds. */
int64_t pace_take(uid_t person, const char *thing, uint32_t cost, uint32_t burst,
		  struct error *err);
