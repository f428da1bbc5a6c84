/* The configuration as written: sections and their checked entries. policy.h gives it meaning. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/alloc.h"
#include "lib/error.h"

#define CONFIG_FILES_MAX 1024
#define INHERIT_DEPTH_MAX 8

/* In the order in which they apply. */
enum section_kind {
	SECTION_DEFAULTS,
	SECTION_PROFILE,
	SECTION_GROUP,
	SECTION_ACCOUNT,
	SECTION_TOOL
};

/* Where something was written. A built-in value has no file. */
struct origin {
	const char *file;
	unsigned line;
	enum section_kind kind;
	const char *section;
};

/* One value of one key; a line of a list gives one for each item. */
struct value {
	const struct key *key;
	uint64_t number;
	char *text; /* for names and paths; NULL in the entry that clears a list */
	struct origin origin;
};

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

/* Checks what spans sections: repeated keys, and the names and chains of profiles. */
int config_finish(struct config *config, struct error *err);

/* Keeps `err` as the section's mistake. Returns -1 if that section is for every agent. */
int section_blame(struct section *section, const struct error *err);

/* Fails with the first mistake in these sections. */
int sections_check(const struct section *sections, size_t count, struct error *err);

/* Blames each value that reads as several paths, unless the host has a directory of that name. */
int config_check_paths(struct config *config, struct error *err);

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

/* The adjacent sections of that kind and name, in the order written. Sets *count. */
const struct section *config_find(const struct config *config, enum section_kind kind,
				  const char *name, size_t *count);

int config_check_profile(const struct config *config, const char *name, struct error *err);

/* Whether a file of that name in the drop-in directory is read. */
bool config_is_drop_in(const char *name);

/* The `inherit` in force for a profile, or NULL. */
const struct value *config_parent(const struct config *config, const char *profile);

void config_free(struct config *config);

bool value_equal(const struct value *a, const struct value *b);

/* "[account bot]". Allocated. */
char *origin_header(const struct origin *origin);

#define AUTO_CONFIG __attribute__((cleanup(config_free)))

/* Puts "FILE:LINE: " in front of an error. */
#define fail_at(err, origin) fail_within(err, "%s:%u", (origin)->file, (origin)->line)
