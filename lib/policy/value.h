/* One value of one key, and how it is read from text. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/error.h"

/* In the order in which they apply. */
enum section_kind {
	SECTION_DEFAULTS,
	SECTION_PROFILE,
	SECTION_GROUP,
	SECTION_ACCOUNT,
	SECTION_TOOL,
	SECTION_CREDENTIAL,
	SECTION_OWNERS,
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

bool value_equal(const struct value *a, const struct value *b);

/* Puts "FILE:LINE: " in front of an error. */
#define fail_at(err, origin) fail_within(err, "%s:%u", (origin)->file, (origin)->line)

struct value_type {
	/* A quantity has the first two, a keyword the third, and any other word the fourth. */
	int (*parse)(const char *text, uint64_t *number, struct error *err);
	char *(*format)(uint64_t number);
	const char *const *choices;
	int (*parse_word)(const char *text, struct value *value, struct error *err);
	bool has_words; /* its spaces are not quoted */
};

/* From ONLY_TOOL on, a key is no part of an account's policy. */
enum key_place {
	ANYWHERE,
	ONLY_DEFAULTS,
	ONLY_PROFILE,
	NOT_PROFILE,
	ONLY_ACCOUNT,
	ONLY_TOOL,
	ONLY_CREDENTIAL,
	ONLY_OWNERS,
};

/* Where a tool's jail gets the value: from the tool, nowhere, or from the account that runs it. */
enum key_tools { FOR_TOOLS, NOT_FOR_TOOLS, FROM_CALLER };

struct key {
	const char *name;
	const struct value_type *type;
	const char *built_in; /* as an admin would write it; for a list, a line for each entry */
	uint64_t least;
	bool list;
	bool by_line;	/* a list with one entry a line, of which the last for each subject holds */
	bool spaced;	/* a list whose items may have spaces and commas, within quotes */
	bool variables; /* whose subject is a variable's name, and not all but the last word */
	bool private;	/* `status` does not show it */
	bool bounded;	/* cannot be unlimited */
	bool fixed;	/* a live jail keeps the value that it was built with */
	enum key_place place;
	enum key_tools tools;
};

/* Parses one value, or one item of a list, into value->number and value->text. */
int key_parse(const struct key *key, const char *text, struct value *value, struct error *err);

/* The value as an admin would write it. Allocated. */
char *value_format(const struct value *value);
