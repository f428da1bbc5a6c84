/* The frame that the admin's command and the one inside a jail share. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "lib/base/error.h"

enum { EXIT_YES = 0, EXIT_NO = 1, EXIT_USAGE = 2 };

enum option_id {
	OPT_JSON,
	OPT_UNDO,
	OPT_STORAGE,
	OPT_KEY,
	OPT_PROFILE,
	OPT_PURGE,
	OPT_AS,
	OPT_ALL,
	OPT_ADOPT,
	OPT_FOR,
	OPT_REASON,
	OPT_WAIT,
	OPT_STRICT,
	OPT_JAIL,
	OPT_KIND,
	OPT_SINCE,
	OPT_UNTIL,
	OPT_FOLLOW,
	OPT_UNUSED,
	OPT_ALWAYS,
	OPT_STAT,
	OPT_PATCH,
	OPT_COMMITS,
	OPT_FORCE,
	OPT_COUNT,
};

#define TAKES(option) (1U << (option))

struct arguments {
	const struct command_spec *command;
	const char *option[OPT_COUNT]; /* NULL if absent, "" for a flag that was given */
	char *const *operands;	       /* ends with NULL */
	size_t count;
	bool dashes; /* "--" was given */
};

struct command_spec {
	const char *name;
	const char *synopsis;
	const char *summary; /* NULL leaves it out of the overview */
	const char *help;
	void (*more_help)(void);
	unsigned options;
	size_t least, most; /* operands */
	bool needs_root;
	bool (*stays_with_caller)(
		const struct arguments *arguments); /* in spite of that; or NULL */
	bool logged;	    /* it changes something, and so goes in the audit log */
	bool takes_command; /* options end at the first operand */
	/* Returns the exit status, or -1 and an error. */
	int (*run)(const struct arguments *arguments, struct error *err);
};

struct program {
	const struct command_spec *const *commands; /* ends with NULL */
	const char *unknown_hint;
	/*
	 * Called after a logged command that was used rightly. `problem` is NULL unless it failed.
	 */
	void (*log)(const struct arguments *arguments, char *const *argv, const char *problem);
	/* Takes the place of a command that needs root, for anyone else. Returns only if it fails.
	 */
	int (*delegate)(const struct arguments *arguments, struct error *err);
};

/* Without its dashes. */
const char *option_name(enum option_id id);
bool option_has_value(enum option_id id);

/* Picks the subcommand, runs it, and returns the exit status. */
int command_main(const struct program *program, int argc, char **argv);

/* Says what is wrong and how the command is used. Returns EXIT_USAGE. */
int usage_error(const struct command_spec *command, const char *problem);
