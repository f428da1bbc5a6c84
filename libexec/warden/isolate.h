/* The whole of the warden's sandbox. It goes through this before it hears a byte of the agent's. */
#pragma once

#include <sys/types.h>

#include "lib/base/error.h"

int isolate(uid_t id, struct error *err);
