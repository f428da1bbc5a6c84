/* Reading a shipped list of system calls. */
#pragma once

#include "lib/base/shipped.h"
#include "lib/base/syscall_names.h"

/* Adds the calls of the list `name`. */
int syscall_list_load(shipped_reader *shipped, const char *name, struct syscall_set *set,
		      struct error *err);
