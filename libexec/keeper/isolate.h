/* The whole of the keeper's sandbox. It goes through this before it reads a name of the agent's. */
#pragma once

#include "lib/proto/keep.h"

/* Returns only in a child that has left root and the host's files behind. */
int isolate(const struct keeper_order *order, struct error *err);
