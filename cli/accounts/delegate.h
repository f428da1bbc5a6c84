/* How an owner's command gets from her own process to the owner program. */
#pragma once

#include "cli/common/command.h"

/* Reads the files that she has named, and becomes sudo. Returns only if that fails. */
int delegate_to_owner_program(const struct arguments *arguments, struct error *err);
