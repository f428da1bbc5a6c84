#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Has a tree count towards that project's quota. It follows no link. */
int quota_assign(int dir, uint32_t project);

/* Whether the filesystem of `dir` enforces project quotas. */
bool quota_available(int dir);
