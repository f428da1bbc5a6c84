/* What `agentjail project` does. Each returns the exit status, or -1. */
#pragma once

#include "cli/common/command.h"
#include "cli/project/store.h"

/* `paths` are the operands that name files, within the project. */
typedef int project_action(struct project *project, const struct strings *paths,
			   const struct arguments *arguments, struct error *err);

project_action project_add, project_sync, project_diff, project_apply, project_undo, project_remove;

int project_print_list(bool json, struct error *err);
