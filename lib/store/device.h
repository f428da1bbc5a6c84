/* The devices that every jail has, and those that `device` names. */
#pragma once

#include "lib/policy/policy.h"

#define DEVICES_MAX 256

struct device {
	char *path;
	unsigned major, minor;
};

struct devices {
	struct device *item;
	size_t count;
};

/*
 * Lists all that a jail gets. A pattern or a directory leaves out the nodes that are root's alone.
 * Fails for a value that comes to nothing, and for a disk, a console or memory.
 */
int devices_find(const struct policy *policy, struct devices *devices, struct error *err);

void devices_free(struct devices *devices);

#define AUTO_DEVICES __attribute__((cleanup(devices_free)))

#define PCI_DRIVERS "/sys/bus/pci/drivers"
#define PCI_ADDRESS "*:*:*.*"

/* Adds what the host has of the patterns, which have spaces between them. `dir` may be NULL. */
int paths_match(const char *dir, const char *patterns, struct strings *paths);
