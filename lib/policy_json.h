/* A policy as data, for `show` and for `status` inside. */
#pragma once

#include "lib/json.h"
#include "lib/policy.h"

/* A number in the key's own unit (bytes, percent, seconds), null for unlimited, or a string. */
json_t *value_json(const struct value *value);

/* The key's one value, or an array if it is a list. */
json_t *setting_json(const struct policy *policy, enum key_id id);
