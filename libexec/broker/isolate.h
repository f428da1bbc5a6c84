/* The whole of the broker's sandbox. It goes through this before it reads a byte of the agent's. */
#pragma once

#include "lib/base/error.h"
#include "lib/proto/broker.h"

/* Leaves root, the host's files and all but a few system calls behind. */
int isolate(const struct broker_plan *plan, int root, struct error *err);
