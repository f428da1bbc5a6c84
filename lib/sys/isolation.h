/* How the warden and the credential proxy give up everything but their descriptors. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "lib/base/error.h"

/* Takes `id` as uid and gid, an empty root, at most `memory` bytes, and that list of system calls.
 */
int isolate_as(uid_t id, const char *list, rlim_t memory, struct error *err);
