/* A policy as data, for `show` and for `status` inside. */
#pragma once

#include "lib/account.h"
#include "lib/json.h"

/* The key's one value, or an array if it is a list. */
json_t *setting_json(const struct policy *policy, enum key_id id);

/* All that a jail is built from. A login joins a live jail only while this is unchanged. */
json_t *policy_terms(const struct policy *policy, const struct account *account);
