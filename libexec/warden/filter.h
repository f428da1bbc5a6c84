/*
 * A jail has two seccomp filters, and a call must pass both. The list allows calls by number and
 * answers ENOSYS to the rest. The guard is the same for every jail, and no setting reaches it.
 * Each compiler returns a memory file that holds the program.
 */
#pragma once

#include "lib/syscalls.h"

int filter_compile_list(const struct syscall_set *allowed, struct error *err);
int filter_compile_guard(struct error *err);

/* A third, which keeps set-id bits off files (see jailsh/modes.c). Empty unless it is `needed`. */
int filter_compile_modes(bool needed, struct error *err);

/* Returns 1 if the set has all that the init itself calls, as `dir`/init.list has it. */
int filter_suits_init(const struct syscall_set *allowed, const char *dir, struct error *err);
