#include "lib/policy_json.h"

#include <sys/stat.h>

#include "lib/cleanup.h"
#include "lib/variables.h"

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

json_t *policy_terms(const struct policy *policy, const struct account *account)
{
	const struct setting *secrets = &policy->settings[KEY_SECRET];
	json_t *terms = json_object(), *groups = json_object(), *changed = json_array();

	for (enum key_id id = KEY_MEMORY; id < KEY_COUNT; id++)
		if (keys[id].place != ONLY_TOOL)
			json_object_set_new(terms, keys[id].name, setting_json(policy, id));
	for (size_t i = 0; i < account->groups.count; i++) {
		AUTO_FREE char *gid = xformat("%u", account->gids[i]);

		/* As an object, they compare equal in any order. */
		json_object_set_new(groups, gid, json_true());
	}
	/* A new secret is a new policy. */
	for (size_t i = 0; i < secrets->count; i++) {
		struct stat status = { 0 };

		stat(secret_file(secrets->values[i]), &status);
		json_array_append_new(changed,
				      json_sprintf("%lld.%09ld", (long long)status.st_ctime,
						   status.st_ctim.tv_nsec));
	}
	json_object_update_new(terms, json_pack("{sI so so}", "gid", (json_int_t)account->gid,
						"groups", groups, "secrets_changed", changed));
	return terms;
}
