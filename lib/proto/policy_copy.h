/* One jail's policy, for the processes that may not read the configuration. It holds no secret. */
#pragma once

#include "lib/policy/access.h"

/*
 * A memory file with the policy, all names of the hidden paths, and the shipped lists that it uses.
 */
int policy_copy_pack(const struct access *access, const char *account, shipped_reader *shipped,
		     struct error *err);

/* Reads it, and sets host_size. A process has one copy, which lasts. */
struct access *policy_copy_open(int file, struct error *err);

/* A shipped_reader for the lists in that copy. */
char *policy_copy_read(const char *name);
