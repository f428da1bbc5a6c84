/* Annotated tools: which an account may run, with what arguments, and under what policy. Pure. */
#pragma once

#include "lib/policy.h"

#define TOOL_ARGUMENTS_MAX 32

/* Stores a pattern of `args`. */
int parse_argument(const char *text, struct value *value, struct error *err);

/* Stores a tool's name in lower case. */
int parse_tool_name(const char *text, struct value *value, struct error *err);

/* Fails for a [tool] without exec, and for a name in `tools` that has no section. */
int config_check_tools(struct config *config, struct error *err);

enum tool_verdict { TOOL_PERMITTED, TOOL_UNLISTED, TOOL_WRONG_ARGUMENTS };

/*
 * Judges a tool's name and arguments for the account whose policy is `caller`, and resolves the
 * tool's own, which points into that one. Returns the verdict, or -1; err says why unless
 * permitted.
 */
int tool_resolve(const struct config *config, const struct policy *caller,
		 const struct strings *words, struct policy *policy, struct error *err);
