/*
 * The live jails: one file each, named ID.ACCOUNT, on which its warden holds a POSIX lock. The
 * kernel drops the lock however the warden dies, and names its holder to anyone who asks. It is a
 * write lock until the jail ends, and a read lock while the warden clears up.
 */
#pragma once

#include <sys/types.h>

#include "lib/json.h"
#include "lib/layout.h"

#define JAIL_ID_LENGTH 12
#define JAIL_RECORD_VERSION 1

struct jail_entry {
	char id[JAIL_ID_LENGTH + 1];
	char account[ACCOUNT_NAME_MAX];
	pid_t warden; /* 0 if it is outside our PID namespace */
	bool ending;
};

struct registry {
	int lock;
	struct jail_entry *jails;
	size_t count;
};

/*
 * Locks the registry, sweeps up after dead wardens, and lists the live jails. A warden may not call
 * this once it is registered: closing its own file would drop its lock.
 */
int registry_open(struct registry *registry, struct error *err);

/* The same for stopping jails. If the lock is held for long, this lists them without it. */
int registry_open_urgently(struct registry *registry, struct error *err);

/* Lists an account's jails by their names alone, live or not. A warden may call this. */
int registry_list(const char *account, struct registry *registry, struct error *err);

/* Only locks it, until the returned descriptor is closed. */
int registry_lock(struct error *err);

/* Lets others in, and keeps the list. */
void registry_unlock(struct registry *registry);
void registry_close(struct registry *registry);

/* Registers the caller as a jail's warden for as long as the returned descriptor stays open. */
int registry_add(const struct jail_entry *jail, const json_t *record, struct error *err);

/* Rewrites the caller's own record. Needs the lock. */
int registry_update(int registration, const json_t *record, struct error *err);

/* Gives up the caller's place among the account's jails, once its processes have been killed. */
void registry_mark_ending(int registration);

/* Adds the connections of the account's other live jails to *count. Needs the lock. */
int registry_count_connections(const struct jail_entry *own, uint64_t *count, struct error *err);

/* The socket at which a jail takes in further logins, and hears the admin. */
int registry_listen(const struct jail_entry *jail);
int registry_knock(const struct jail_entry *jail);

/* Removes the caller's own jail and its cgroup. */
int registry_remove(const struct jail_entry *jail, struct error *err);

/*
 * Kills or freezes all of an account's jails through their cgroups, without waiting. For a warden.
 */
int registry_stop(const char *account, bool kill, struct error *err);

/* Fails if an alert has frozen the account, whether or not any of those jails is left. */
int registry_check_stopped(const char *account, struct error *err);

/* Ends that, for NULL for all accounts. Returns for how many. */
int registry_unstop(const char *account, struct error *err);

/* Needs the lock. */
json_t *registry_read(const struct jail_entry *jail, struct error *err);

/* Ends jails through their wardens, by force if need be, and waits for the wardens to go. */
int registry_kill(const struct jail_entry *jails, size_t count, struct error *err);

#define AUTO_REGISTRY __attribute__((cleanup(registry_close)))
#define REGISTRY_INIT                                                                              \
	{                                                                                          \
		.lock = -1                                                                         \
	}
