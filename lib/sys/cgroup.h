/* Where jails are in the cgroup tree. The names are the same with systemd and without. */
#pragma once

#include <stdbool.h>

enum cgroup_level { CGROUP_JAIL, CGROUP_ACCOUNT, CGROUP_OWNER, CGROUP_ALL, CGROUP_LEVELS };

/*
 * Notes under which owner an account's cgroups are, or for NULL under none. It must have no jail,
 * and the registry must be locked.
 */
int cgroup_place(const char *account, const char *owner);

/* An account without an owner has no CGROUP_OWNER. */
bool cgroup_has_level(enum cgroup_level level, const char *account);

/* The directory's own name, which is also the systemd unit's. Allocated. */
char *cgroup_unit(enum cgroup_level level, const char *account, const char *jail);

/* The directory's whole path. Allocated. */
char *cgroup_path(enum cgroup_level level, const char *account, const char *jail);

#define SYSTEMD_MARK "/run/systemd/system/" /* it exists if systemd runs */

/* Without a cgroup v2 tree, this is NULL and sets errno. */
const char *host_cgroup_root(void);
