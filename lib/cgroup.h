/* Where jails are in the cgroup tree. The names are the same with systemd and without. */
#pragma once

#include <stdbool.h>

#include "lib/error.h"

enum cgroup_level { CGROUP_JAIL, CGROUP_ACCOUNT, CGROUP_ALL, CGROUP_LEVELS };

/* The directory's own name, which is also the systemd unit's. Allocated. */
char *cgroup_unit(enum cgroup_level level, const char *account, const char *jail);

/* The directory's whole path. Allocated. */
char *cgroup_path(enum cgroup_level level, const char *account, const char *jail);

/* Kills all in a jail's cgroup, waits until that is empty, and removes it unless systemd will. */
int cgroup_destroy(const char *account, const char *jail, int wait_ms, struct error *err);

/* Returns 1 if it is frozen, 0 if not or only paused, and -1 if that cannot be told. */
int cgroup_frozen(const char *account, const char *jail);

/* Stops every process of a jail, or lets them go on. It can wait until that is so. */
int cgroup_freeze(const char *account, const char *jail, bool frozen, bool wait, struct error *err);

/* A warden's short freeze of its own jail, which neither refuses a login nor undoes an admin's. */
struct pause {
	int lock; /* -1 while there is no pause */
	bool thaws;
};

int cgroup_pause(const char *account, const char *jail, struct pause *pause, struct error *err);
void cgroup_resume(const char *account, const char *jail, struct pause *pause);

/* Removes the slices above it if they are ours and empty. Needs the registry's lock. */
void cgroup_prune(const char *account);
