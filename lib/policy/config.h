/* The configuration as written: sections and their checked entries. policy.h gives it meaning. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/string_list.h"
#include "lib/policy/value.h"

#define INHERIT_DEPTH_MAX 8

struct section {
	struct origin origin;
	size_t order;
	char *name;
	struct value *values;
	size_t count;
	char *mistake; /* its first, with file and line. No policy can be resolved through it */
};

struct config {
	struct strings files;
	struct section *sections; /* by kind, name and order, after config_finish() */
	size_t count;
};

/*
 * What reads or checks a configuration fails only on a mistake that can affect every agent. Any
 * other is kept with its section, and fails each policy that would apply that section.
 */

/* Adds one file's text. The first one added holds the shipped profiles. */
int config_add(struct config *config, const char *name, const char *data, size_t length,
	       struct error *err);

/* Keeps `err` as the section's mistake. Returns -1 if that section is for every agent. */
int section_blame(struct section *section, const struct error *err);

/* Fails with the first mistake in these sections. */
int sections_check(const struct section *sections, size_t count, struct error *err);

/* The adjacent sections of that kind and name, in the order written. Sets *count. */
const struct section *config_find(const struct config *config, enum section_kind kind,
				  const char *name, size_t *count);

int config_check_profile(const struct config *config, const char *name, struct error *err);

/* The `inherit` in force for a profile, or NULL. */
const struct value *config_parent(const struct config *config, const char *profile);

#define AUTO_CONFIG __attribute__((cleanup(config_free)))

/* Checks what spans sections: repeated keys, the chains of profiles, and the names of tools. */
int config_finish(struct config *config, struct error *err);

void config_free(struct config *config);

/* "[account bot]". Allocated. */
char *origin_header(const struct origin *origin);
