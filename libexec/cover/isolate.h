/*
 * The whole of the coverer's sandbox. It goes through this before it reads a name of the agent's.
 */
#pragma once

#include "lib/base/error.h"
#include "lib/proto/coverer.h"

/* Leaves root and the host's files. Returns a directory that lists our descriptors. */
int isolate(const struct cover_plan *plan, int mounts, struct error *err);
