/* The section that `add` writes for an agent. */
#pragma once

#include <stdbool.h>

/* The text of the drop-in that `add --profile` writes. Allocated. */
char *profile_choice(const char *name, const char *profile);

/* The same for an agent that an owner adds. */
char *owner_choice(const char *name, const char *owner, const char *group);

/* Whether the agent's drop-in is there, and is still as `add --profile` wrote it. */
bool agent_config_is_a_profile(const char *name);

/* The same for either of the two. */
bool agent_config_is_ours(const char *name);
