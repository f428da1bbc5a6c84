#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Has a tree count towards that project's quota. It follows no link. */
int quota_assign(int dir, uint32_t project);

/* 1 if the filesystem of `dir` enforces project quotas, 0 if not, and -1 if it does not say. */
int quota_available(int dir);
