#pragma once

#include "cli/findings.h"
#include "lib/alloc.h"

/* Looks for each way in which these accounts could act outside a jail. */
void examine_agents(const struct strings *names, struct findings *findings);
