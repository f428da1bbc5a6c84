/* Registering jails, and clearing up after those whose monitor has died. */
#pragma once

#include "lib/store/registry.h"

/*
 * Locks the registry, cleans up after dead monitors, and lists the live jails. A process that has
 * registered a jail may not call this: closing its own record would drop its lock.
 */
int registry_open(struct registry *registry, struct error *err);

/* The same for stopping jails. If the lock is held for long, this lists them without it. */
int registry_open_urgently(struct registry *registry, struct error *err);

/* Registers the caller as a jail's monitor for as long as the returned descriptor stays open. */
int registry_add(const struct jail_entry *jail, const json_t *record, struct error *err);

/* The socket at which a jail takes in further logins, and hears the admin. */
int registry_listen(const struct jail_entry *jail);
int registry_connect(const struct jail_entry *jail);

/* Removes the caller's own jail and its cgroup. */
int registry_remove(const struct jail_entry *jail, struct error *err);
