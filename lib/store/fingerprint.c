#include "lib/store/fingerprint.h"

#include <sys/stat.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/policy/policy_json.h"
#include "lib/policy/variables.h"

json_t *policy_fingerprint(const struct policy *policy, const struct account *account)
{
	const struct setting *secrets = &policy->settings[KEY_SECRET];
	json_t *all = json_object(), *groups = json_object(), *changed = json_array();

	for (enum key_id id = KEY_MEMORY; id < KEY_COUNT; id++)
		if (keys[id].place != ONLY_TOOL)
			json_object_set_new(all, keys[id].name, setting_json(policy, id));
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
	json_object_update_new(all, json_pack("{sI so so}", "gid", (json_int_t)account->gid,
					      "groups", groups, "secrets_changed", changed));
	return all;
}
