/* Freezing a jail's processes. */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"

/* Returns 1 if it is frozen, 0 if not or only paused, and -1 if that cannot be told. */
int cgroup_frozen(const char *account, const char *jail);

/* Stops every process of a jail, or lets them go on. It can wait until that is so. */
int cgroup_freeze(const char *account, const char *jail, bool frozen, bool wait, struct error *err);

/* A monitor's short freeze of its own jail. It refuses no login, and undoes no admin's freeze. */
struct pause {
	int lock; /* -1 while there is no pause */
	bool thaws;
};

int cgroup_pause(const char *account, const char *jail, struct pause *pause, struct error *err);
void cgroup_resume(const char *account, const char *jail, struct pause *pause);
