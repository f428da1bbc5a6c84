/* Which filesystems the monitor keeps the jail from filling. */
#pragma once

#include "lib/sys/mount_table.h"
#include "libexec/root/build/jail.h"

/* Puts all of them into the plan: the workspace's, and those of the writable shares. */
int disks_list(struct jail *jail, const struct mount_table *host, struct error *err);
