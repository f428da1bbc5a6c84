/* All that can refuse a login before anything is built. */
#include <inttypes.h>

#include "lib/audit.h"
#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/policy_json.h"
#include "lib/text.h"
#include "libexec/warden/jail.h"

static json_t *describe_layers(const struct jail *jail)
{
	const enum mac mac = jail->host.mac_enforcing ? jail_mac(jail) : MAC_NONE;

	return json_pack("{sb si ss}", "limits",
			 host_has_controller(&jail->host, "memory") &&
				 host_has_controller(&jail->host, "pids"),
			 "landlock_abi", jail->host.landlock_abi, "mac", mac_name(mac));
}

json_t *jail_describe(const struct jail *jail)
{
	return json_pack("{si ss ss so so}", "version", JAIL_RECORD_VERSION, "jail", jail->entry.id,
			 "account", jail->entry.account, "profile",
			 setting_json(&jail->policy, KEY_PROFILE), "layers", describe_layers(jail));
}

static int name_jail(struct jail *jail, struct error *err)
{
	AUTO_FREE char *id = random_hex(JAIL_ID_LENGTH);

	if (!id)
		return fail_errno(err, "draw the jail's id");
	text_copy(jail->entry.id, sizeof(jail->entry.id), id);
	text_copy(jail->entry.account, sizeof(jail->entry.account), jail->account.name);
	return 0;
}

static int enrol(struct jail *jail, struct error *err)
{
	AUTO_REGISTRY struct registry registry = REGISTRY_INIT;
	const uint64_t most = jail_setting(jail, KEY_MAX_JAILS);
	uint64_t live = 0;

	if (registry_open(&registry, err) < 0)
		return -1;
	/* Under the lock, so that `setup --undo` and `remove` either stop this jail or find it. */
	if (file_exists(UNDONE_FILE))
		return fail(err, "agentjail is not set up on this host; run \"agentjail setup\"");
	if (account_check(&jail->account, &jail->record, err) < 0)
		return -1;
	for (size_t i = 0; i < registry.count; i++)
		live += text_equal(registry.jails[i].account, jail->entry.account);
	if (live >= most)
		return fail(err, "%s is at its limit of live jails (max_jails = %" PRIu64 ")",
			    jail->entry.account, most);

	AUTO_JSON json_t *record = jail_describe(jail);
	json_object_set_new(record, "started", audit_time());
	json_object_set_new(record, "source", json_text(jail->login.source));
	jail->registration = registry_add(&jail->entry, record, err);
	if (jail->registration < 0)
		return -1;
	return jail->host.systemd ? 0 : cgroups_make(jail, err);
}

int jail_admit(struct jail *jail, struct error *err)
{
	const struct account *account = &jail->account;

	host_probe(&jail->host);
	if (account_load_policy(jail->login.account, &jail->account, &jail->config, &jail->policy,
				err) < 0 ||
	    host_check_policy(&jail->host, &jail->policy, err) < 0 || audit_check(err) < 0 ||
	    name_jail(jail, err) < 0 || enrol(jail, err) < 0)
		return -1;
	jail->uids = (struct id_set){ jail->record.base, &account->uid, 1 };
	jail->gids = (struct id_set){ jail->record.base, account->gids, account->groups.count };
	return 0;
}
