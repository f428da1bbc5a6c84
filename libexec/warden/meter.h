/* Finds out from the kernel's counters which limits a jail has run into. */
#pragma once

#include "libexec/warden/jail.h"

/*
 * One bit for each key_id. The first two, which are no limits, stand for what the host itself has.
 */
typedef uint64_t limit_set;
_Static_assert(KEY_COUNT <= 64, "a limit_set has a bit for each key");

#define LIMIT_BIT(id) ((limit_set)1 << (id))
#define HOST_MEMORY KEY_PROFILE
#define HOST_DISK KEY_INHERIT

/* The counters as last read. */
struct meter {
	uint64_t oom_kills;
	uint64_t ooms[CGROUP_LEVELS];
	uint64_t refused_forks[CGROUP_LEVELS];
};

/* The counters when a command began. */
struct lap {
	uint64_t started_ms;
	uint64_t throttled_us[CGROUP_LEVELS];
	uint64_t io_bytes;
};

void meter_start(const struct jail *jail, struct meter *meter);

/* The limits that have killed a process or refused a fork since the last call. */
limit_set meter_read(const struct jail *jail, struct meter *meter);

void lap_start(const struct jail *jail, struct lap *lap);

/* The limits that held a command back noticeably, and if it failed, the space that is full. */
limit_set lap_finish(const struct jail *jail, const struct lap *lap, bool failed);

/* The line for the agent. Allocated. */
char *limit_notice(const struct jail *jail, enum key_id id);
