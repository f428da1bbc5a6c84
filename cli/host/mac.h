/* Our AppArmor profile and SELinux module, from the admin's side. */
#pragma once

#include "cli/host/changes.h"
#include "lib/sys/host.h"

/* Loads the policy that applies to this host, if any, now and for every boot. */
int mac_load(struct changes *changes, const struct host *host, struct error *err);

/* Under SELinux, gives a tree of ours the labels that the policy names. */
int mac_relabel(const char *path, struct error *err);

/* Asks the kernel whether the jail's label may use a share, and if not says what would do. */
int mac_check_share(const struct host *host, int share, const char *path, bool writable,
		    struct error *err);

/* Under SELinux, gives files that were moved into a workspace its type. */
int mac_label_workspace(const char *path, struct error *err);
