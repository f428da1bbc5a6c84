/* Finds out from the kernel's counters which limits a jail has run into. */
#pragma once

#include "lib/policy/key_id.h"
#include "lib/sys/cgroup.h"
#include "lib/sys/loop.h"

/*
 * One bit for each key_id. The first two, which are no limits, stand for what the host itself has.
 */
typedef uint64_t limit_set;
#define LIMIT_KEYS KEY_RECORD /* no key from here on is a limit */
_Static_assert(LIMIT_KEYS <= 64, "a limit_set has a bit for each key");

#define LIMIT_BIT(id) ((limit_set)1 << (id))
#define HOST_MEMORY KEY_PROFILE
#define HOST_DISK KEY_INHERIT

/* The counters when a command began. */
struct lap {
	uint64_t started_ms;
	uint64_t throttled_us[CGROUP_LEVELS];
	uint64_t io_bytes;
};

/* `fds` are the warden's, and `changed` is called when a limit may have been reached. */
void meter_start(const int *fds, wakeup_function *changed);

/* The limits that have killed a process or refused a fork since the last call. */
limit_set meter_read(void);

/* The processor time that the jail has used. */
uint64_t meter_cpu_us(void);

void lap_start(struct lap *lap);

/* The limits that held a command back noticeably, and if it failed, the space that is full. */
limit_set lap_finish(const struct lap *lap, bool failed);

/* KEY_SCRATCH and KEY_DISK, if they are full. */
limit_set meter_full(void);

/* Logs each, but not more often than every ten seconds. */
void limits_log(limit_set hit);

/* The line for the agent. Allocated. */
char *limit_notice(enum key_id id);
