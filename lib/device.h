/* The devices that every jail has, and those that `device` names. */
#pragma once

#include "lib/policy.h"

#define DEVICES_MAX 256

struct device {
	char *path;
	unsigned major, minor;
};

struct devices {
	struct device *item;
	size_t count;
};

/* Whether a character device of that number may be given to a jail. */
bool device_is_passable(unsigned major, unsigned minor);

/* Lists all that a jail gets. Fails for a pattern that matches nothing, or what is not passable. */
int devices_find(const struct policy *policy, struct devices *devices, struct error *err);

void devices_free(struct devices *devices);

#define AUTO_DEVICES __attribute__((cleanup(devices_free)))
