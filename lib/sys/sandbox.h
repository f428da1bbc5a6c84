/* The steps by which a helper that root has started gives up what it does not need. */
#pragma once

#include <sys/types.h>

#include "lib/base/syscall_names.h"
#include "lib/sys/ids.h"

/* Makes a detached mount the root of a new mount namespace, in which there is nothing else. */
int sandbox_enter_root(int mount);

/* Takes these ids for good, and shuts out debuggers. */
int sandbox_take_ids(const struct file_ids *ids);

/* The same without groups. It also asks to die with the parent. */
int sandbox_become(uid_t uid, gid_t gid);

/*
 * Allows the set, and what `more` adds to libseccomp's context. The rest fails with ENOSYS. The
 * caller has no_new_privs, or CAP_SYS_ADMIN.
 */
int sandbox_filter(const struct syscall_set *allowed, int (*more)(void *filter));

/* For `more`: threads, but no process. */
int sandbox_allow_threads(void *filter);
