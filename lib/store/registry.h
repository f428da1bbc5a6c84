/*
 * The live jails: one file each, named ID.ACCOUNT, on which the jail's monitor holds a POSIX lock.
 * The kernel drops the lock however the monitor dies, and names its holder to anyone who asks. It
 * is a write lock until the jail ends, and a read lock while the monitor cleans up.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "lib/base/error.h"
#include "lib/base/json.h"
#include "lib/base/layout.h"

#define JAIL_RECORD_VERSION 1

struct jail_entry {
	char id[JAIL_ID_LENGTH + 1];
	char account[ACCOUNT_NAME_MAX];
	pid_t monitor; /* 0 if it is outside our PID namespace */
	bool ending;
};

struct registry {
	int lock;
	struct jail_entry *jails;
	size_t count;
};

/* Lists an account's jails, or for NULL all, live or not. Safe for a monitor to call. */
int registry_list(const char *account, struct registry *registry, struct error *err);

/* Only locks it, until the returned descriptor is closed. */
int registry_lock(struct error *err);

/* Lets others in, and keeps the list. */
void registry_unlock(struct registry *registry);
void registry_close(struct registry *registry);

/* Rewrites a live jail's record, for any process but its monitor. Needs the lock. */
int registry_update(const struct jail_entry *jail, const json_t *record, struct error *err);

/* Fails unless the account has room for one connection beside the jail's `own`. Needs the lock. */
int registry_check_connections(const struct jail_entry *jail, uint64_t own, uint64_t max_jails,
			       struct error *err);

/*
 * Kills or freezes all of an account's jails through their cgroups, without waiting.
 */
int registry_stop(const char *account, bool kill, struct error *err);

/* Needs the lock. */
json_t *registry_read(const struct jail_entry *jail, struct error *err);

/* The path of the jail's record. Allocated. */
char *registry_path(const struct jail_entry *jail);

/* Returns 1 and fills in who holds the record's lock, or 0 if nobody does. */
int registry_examine(struct jail_entry *jail, struct error *err);

#define AUTO_REGISTRY __attribute__((cleanup(registry_close)))
#define REGISTRY_INIT                                                                              \
	{                                                                                          \
		.lock = -1                                                                         \
	}
