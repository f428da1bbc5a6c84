/* What a jail is built from, as one value that can be compared. */
#pragma once

#include "lib/base/json.h"
#include "lib/store/account.h"

/* All that a jail is built from. A login joins a live jail only while this is unchanged. */
json_t *policy_fingerprint(const struct policy *policy, const struct account *account);
