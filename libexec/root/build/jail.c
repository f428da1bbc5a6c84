#include "libexec/root/build/jail.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/policy/policy_json.h"

static json_t *describe_layers(const struct jail *jail)
{
	const enum mac mac = jail->host.mac_enforcing ? jail_mac(jail) : MAC_NONE;

	return json_pack("{sb si ss sb}", "limits",
			 host_has_controller(&jail->host, "memory") &&
				 host_has_controller(&jail->host, "pids"),
			 "landlock_abi", jail->host.landlock_abi, "mac", mac_name(mac), "watch",
			 jail_is_watched(jail));
}

json_t *jail_describe(const struct jail *jail)
{
	return json_pack("{si ss so so so so ss*}", "version", JAIL_RECORD_VERSION, "jail",
			 jail->entry.id, "account", json_string(jail->entry.account), "profile",
			 setting_json(&jail->policy, KEY_PROFILE), "layers", describe_layers(jail),
			 "mode", setting_json(&jail->policy, KEY_MODE), "tool", jail_tool(jail));
}

char *jail_mount_options(const struct jail *jail, const char *options, const char *type)
{
	AUTO_FREE char *label = selinux_file_label(jail->record.base, type);

	if (jail_mac(jail) != MAC_SELINUX)
		return xstrdup(options);
	return xformat("%s context=%s", options, label);
}
