/* Ending jails from outside. */
#pragma once

#include "lib/store/registry.h"

/* Ends jails through their wardens, by force if need be, and waits for the wardens to go. */
int registry_kill(const struct jail_entry *jails, size_t count, struct error *err);
