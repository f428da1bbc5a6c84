#include "lib/policy/policy_json.h"

#include <sys/stat.h>

/* A number in the key's own unit (bytes, percent, seconds), null for unlimited, or a string. */
static json_t *value_json(const struct value *value)
{
	return value->text ? json_string(value->text) : json_quantity(value->number);
}

json_t *setting_json(const struct policy *policy, enum key_id id)
{
	const struct setting *setting = &policy->settings[id];

	if (!keys[id].list)
		return value_json(policy_value(policy, id));

	json_t *array = json_array();
	for (size_t i = 0; i < setting->count; i++)
		json_array_append_new(array, value_json(setting->values[i]));
	return array;
}
