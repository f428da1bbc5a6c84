/* A policy as data, for `show` and for `status` inside. */
#pragma once

#include "lib/base/json.h"
#include "lib/policy/policy.h"

/* The key's one value, or an array if it is a list. */
json_t *setting_json(const struct policy *policy, enum key_id id);
