/* Loading the configuration from the host. */
#pragma once

#include "lib/policy/config.h"

#define CONFIG_FILES_MAX 1024

/* Loads the host's configuration, all of which only root may be able to change. */
int config_load(struct config *config, struct error *err);

/* A file that stands in for one of the host's, which need not exist. */
struct draft {
	const char *path;
	const char *copy;
	struct strings removed; /* drop-ins that go when it takes effect */
};

/* Loads what the host's configuration would be with the draft in place. `draft` may be NULL. */
int config_load_draft(struct config *config, const struct draft *draft, struct error *err);

/* Loads the shipped profiles and one file, whoever owns it. */
int config_load_file(struct config *config, const char *path, struct error *err);

/* Whether a file of that name in the drop-in directory is read. */
bool config_is_drop_in(const char *name);

/* Sets host_size. */
int config_measure_host(struct error *err);
