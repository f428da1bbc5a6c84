/* Acting under another user's ids. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Has this thread's access to files checked against these ids. */
bool set_file_ids(uid_t uid, gid_t gid);
