/* The limits that cgroups enforce, and whether this host can meet a policy. */
#pragma once

#include "lib/policy/policy.h"
#include "lib/sys/cgroup.h"
#include "lib/sys/host.h"

struct limit {
	enum key_id key;
	enum cgroup_level level;
	const char *controller;
	const char *file;
	const char *property; /* systemd's name for it */
};

/* Ends with an entry whose file is NULL. */
extern const struct limit limits[];

/* Whether the host has what the limit needs. */
bool limit_available(const struct host *host, const struct limit *limit);

/*
 * Adds the MAJOR:MINOR of every disk. Which ones are behind a given path cannot be told in general.
 */
int host_list_disks(struct strings *disks);

/* Whether the kernel holds the cgroup `dir` to `value`, in the policy's own unit. */
bool limit_in_force(const struct limit *limit, int dir, uint64_t value);

/* Fails if the host lacks a layer that the policy needs and does not call optional. */
int host_check_policy(const struct host *host, const struct policy *policy, struct error *err);
