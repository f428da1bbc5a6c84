/*
 * What the init's deputy does in a caller's place, with the agent's own rights and no more. It
 * opens the target or its directory, judges that, and acts through the descriptor, so no rename
 * misleads it.
 *
 * With a writable share, no file can be given a set-id bit, which the host would honour. A filter
 * cannot tell a file from a directory, whose set-gid bit shared projects need.
 *
 * Where a hidden or read-only name lies in something writable, no call may move, replace, remove or
 * make it. Its mount says so too, but is gone for a moment whenever the host replaces the file.
 */
#pragma once

#include "lib/base/string_list.h"
#include "lib/proto/deputy.h"

/* Makes the call, unless the rules of lib/policy/cover.h forbid it. */
int deputy_make_call(const struct deputy_call *call, const int *dirs, const struct strings *rules);
