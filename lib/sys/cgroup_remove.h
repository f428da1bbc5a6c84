/* Emptying and removing a jail's cgroups. */
#pragma once

#include "lib/base/error.h"

/* Kills all in a jail's cgroup, waits until that is empty, and removes it unless systemd will. */
int cgroup_destroy(const char *account, const char *jail, int wait_ms, struct error *err);

/* Removes the slices above it if they are ours and empty. Needs the registry's lock. */
void cgroup_prune(const char *account);
