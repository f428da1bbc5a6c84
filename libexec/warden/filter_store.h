/*
 * Compiled seccomp filters, kept in FILTERS_DIR for the next jail that asks for the same. A file is
 * a digest and then the program. The digest covers the program, the order, and the build ids of the
 * warden and its libraries, so a file that is torn, is another order's or predates an upgrade is
 * simply not found.
 */
#pragma once

#include "lib/syscalls.h"

/* All that the programs depend on: see filter_compile_list(). */
struct filter_order {
	struct syscall_set listed;
	bool modes, paths;
};

/* Sets all FILTERS_FDS memory files, or none. */
bool filter_store_find(const struct filter_order *order, int *fds);

/* A failure only costs the next jail its time. */
void filter_store_keep(const struct filter_order *order, const int *fds);
