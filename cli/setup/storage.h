#pragma once

#include <stdint.h>

#include "lib/base/error.h"

/* Moves all workspaces to a new filesystem with project quotas, in an image of that size. */
int storage_create(uint64_t size, struct error *err);
