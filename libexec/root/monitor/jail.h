/* The one jail that this monitor holds. */
#pragma once

#include "lib/base/json.h"
#include "lib/proto/monitor_plan.h"
#include "lib/sys/jail_mounts.h"

extern const struct monitor_plan *jail;

/* Appends an event of this jail to the log, and releases `details`. As audit() otherwise. */
int jail_log(const char *event, json_t *details, struct error *err);

/* No timer ends a frozen jail: its state would be lost, and the agent could log in again. */
bool jail_is_frozen(void);

struct jail_mounts jail_mounts(void);
