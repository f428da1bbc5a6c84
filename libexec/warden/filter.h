/*
 * A jail has two seccomp filters, and a call must pass both. The list allows calls by number and
 * leaves the rest to the warden (calls.c). The guard is the same for every jail, and no setting or
 * grant reaches it. Each compiler returns a memory file that holds the program.
 */
#pragma once

#include "lib/syscalls.h"

/* With `modes`, a chmod with a set-id bit goes to the warden too. With `paths`, all that look one
 * up. */
int filter_compile_list(const struct syscall_set *allowed, bool modes, bool paths,
			struct error *err);
int filter_compile_guard(struct error *err);

/* A third, which lets no file be made with a set-id bit. Empty unless it is `needed`. */
int filter_compile_modes(bool needed, struct error *err);

/* Which argument of such a call is the mode, or the path. -1 for any other call. */
int filter_mode_argument(int number);
int filter_path_argument(int number);
