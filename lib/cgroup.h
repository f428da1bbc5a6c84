/* Where jails are in the cgroup tree. The names are the same with systemd and without. */
#pragma once

#include <stdbool.h>

#include "lib/error.h"

enum cgroup_level { CGROUP_JAIL, CGROUP_ACCOUNT, CGROUP_ALL, CGROUP_LEVELS };

/* The directory's own name, which is also the systemd unit's. Allocated. */
char *cgroup_unit(enum cgroup_level level, const char *account, const char *jail);

/* The directory's whole path. Allocated. */
char *cgroup_path(enum cgroup_level level, const char *account, const char *jail);

/* Kills all that is in a jail's cgroup, waits for it to go, and removes the cgroup. */
int cgroup_destroy(const char *account, const char *jail, int wait_ms, struct error *err);

bool cgroup_is_frozen(const char *account, const char *jail);

/* Stops every process of a jail, or lets them go on, and waits until that is so. */
int cgroup_freeze(const char *account, const char *jail, bool frozen, struct error *err);

/* Removes the slices above it if they are ours and empty. Needs the registry's lock. */
void cgroup_prune(const char *account);
