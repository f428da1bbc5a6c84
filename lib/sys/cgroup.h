/* Where jails are in the cgroup tree. The names are the same with systemd and without. */
#pragma once

#include <stdbool.h>

enum cgroup_level { CGROUP_JAIL, CGROUP_ACCOUNT, CGROUP_ALL, CGROUP_LEVELS };

/* The directory's own name, which is also the systemd unit's. Allocated. */
char *cgroup_unit(enum cgroup_level level, const char *account, const char *jail);

/* The directory's whole path. Allocated. */
char *cgroup_path(enum cgroup_level level, const char *account, const char *jail);

#define SYSTEMD_MARK "/run/systemd/system/" /* it exists if systemd runs */

/* Without a cgroup v2 tree, this is NULL and sets errno. */
const char *host_cgroup_root(void);
