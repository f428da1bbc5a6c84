/*
 * Keeps a jail from filling a filesystem that no quota guards. The kernel cannot do that for us, so
 * we look at the free space: the less there is, the more often. A jail without processes costs
 * nothing.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/policy/access.h"

void disks_start(void);

/* Guards the filesystem of `fd` too, and takes it over. `grant` is NULL for the policy's. */
void disks_add(int fd, const void *grant);
void disks_forget(const void *grant);

/* Checks the free space from now on, for as long as the jail has processes. */
void disks_watch(void);

/* Whether there is room for an fallocate with that mode and length. */
bool disks_admit(uint64_t mode, uint64_t length);
