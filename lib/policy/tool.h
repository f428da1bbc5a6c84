/* Annotated tools: which an account may run, with what arguments, and under what policy. Pure. */
#pragma once

#include "lib/policy/policy.h"

#define TOOL_ARGUMENTS_MAX 32

/* Fails unless the account whose policy is `caller` has a tool of that name. */
int tool_check_name(const struct policy *caller, const char *name, struct error *err);

/* The place among `words` of the first argument that the tool does not take, or 0. */
size_t tool_find_refused(const struct policy *tool, const struct strings *words);

/* Fails with the reason why that argument is refused. */
int tool_refuse(const struct policy *tool, const char *name, const char *argument,
		struct error *err);
