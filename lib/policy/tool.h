/* Annotated tools: which an account may run, with what arguments, and under what policy. Pure. */
#pragma once

#include "lib/policy/policy.h"

#define TOOL_ARGUMENTS_MAX 32

enum tool_verdict { TOOL_PERMITTED, TOOL_UNLISTED, TOOL_WRONG_ARGUMENTS };

/*
 * Judges a tool's name and arguments for the account whose policy is `caller`, and resolves the
 * tool's own, which points into that one. Returns the verdict, or -1; err says why unless
 * permitted.
 */
int tool_resolve(const struct config *config, const struct policy *caller,
		 const struct strings *words, struct policy *policy, struct error *err);
