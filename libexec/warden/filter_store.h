/*
 * Compiled seccomp filters, kept in FILTERS_DIR for the next jail that asks for the same. A file is
 * a digest and then the program. The digest covers the program, the order, and the build ids of the
 * warden and its libraries, so a file that is torn, is another order's or predates an upgrade is
 * simply not found.
 */
#pragma once

#include "libexec/warden/filter.h"

#include "lib/syscalls.h"

/* Sets all FILTERS_FDS memory files, or none. */
bool filter_store_find(const struct filter_order *order, int *fds);

/* A failure only costs the next jail its time. */
void filter_store_keep(const struct filter_order *order, const int *fds);
