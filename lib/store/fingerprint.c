#include "lib/store/fingerprint.h"

#include <sys/stat.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json_list.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/policy/credential.h"
#include "lib/policy/keys.h"
#include "lib/policy/policy_json.h"
#include "lib/policy/variables.h"
#include "lib/store/account_policy.h"
#include "lib/sys/installed.h"

/* A secret file that has been replaced or written has another ctime. */
static void add_stamp(json_t *stamps, const char *file)
{
	struct stat status = { 0 };

	stat(file, &status);
	json_array_append_new(stamps, json_sprintf("%lld.%09ld", (long long)status.st_ctime,
						   status.st_ctim.tv_nsec));
}

static json_t *secret_stamps(const struct policy *policy)
{
	const struct setting *secrets = &policy->settings[KEY_SECRET];
	const char *password = strchr(policy_value(policy, KEY_UPSTREAM_PROXY)->text, '/');
	json_t *stamps = json_array();

	for (size_t i = 0; i < secrets->count; i++)
		add_stamp(stamps, secret_file(secrets->values[i]));
	if (password)
		add_stamp(stamps, password);
	return stamps;
}

static json_t *optional_text(const struct policy *policy, enum key_id id)
{
	return policy->settings[id].count ? json_string(policy_value(policy, id)->text)
					  : json_null();
}

/* What the agent is told of each tool. One with a mistake has only its name. */
static json_t *describe_tools(const struct config *config, const struct policy *caller)
{
	const struct setting *names = &caller->settings[KEY_TOOLS];
	json_t *all = json_array();

	for (size_t i = 0; i < names->count; i++) {
		AUTO_POLICY struct policy tool = { 0 };
		json_t *one = json_pack("{ss}", "name", names->values[i]->text);
		struct error ignored;

		if (policy_resolve_tool(config, caller, names->values[i]->text, &tool, &ignored) ==
		    0)
			json_object_update_new(
				one, json_pack("{so so so sb}", "description",
					       optional_text(&tool, KEY_DESCRIPTION), "usage",
					       optional_text(&tool, KEY_USAGE), "args",
					       setting_json(&tool, KEY_ARGS), "confirm",
					       policy_number(&tool, KEY_CONFIRM) != 0));
		json_array_append_new(all, one);
	}
	return all;
}

/* As an object, they compare equal in any order. */
static json_t *describe_groups(const struct account *account)
{
	json_t *groups = json_object();

	for (size_t i = 0; i < account->groups.count; i++) {
		AUTO_FREE char *gid = xformat("%u", account->gids[i]);

		json_object_set_new(groups, gid, json_boolean(account->gids[i] == account->gid));
	}
	return groups;
}

/*
 * Landlock takes no rule later. A reload puts a directory that has one above a new writable path,
 * which it cannot do right below / or within the host's system.
 */
static void provide_for_writing(const struct policy *policy, const char *path, json_t *provisions)
{
	static const char *const closed[] = { "/etc", "/opt", "/run", "/usr" };
	size_t count;
	AUTO_FREE const struct value **shares = policy_shares(policy, &count);
	bool needed = !strchr(path + 1, '/');

	for (size_t i = 0; i < COUNT(closed); i++)
		needed = needed || path_within(path, closed[i]);
	for (size_t i = 0; i < count; i++) {
		if (!path_within(path, shares[i]->text) || text_equal(path, shares[i]->text))
			continue;
		if (share_is_writable(shares[i]))
			return;
		needed = needed || !strchr(shares[i]->text + 1, '/');
	}
	if (needed && !policy_has_root(policy) && !policy_nests(policy))
		json_array_append_new(provisions, json_sprintf(FOR_WRITING "%s", path));
}

/* A jail's authority signs once. Whether the monitor can run a command is also settled then. */
static void provide_for_credentials(const json_t *credentials, json_t *provisions)
{
	AUTO_STRINGS struct strings hosts = { 0 };

	credentials_collect(credentials, KEY_HOST, &hosts);
	for (size_t i = 0; i < hosts.count; i++)
		json_array_append_new(provisions, json_sprintf(FOR_CREDENTIAL "%s", hosts.item[i]));
	if (credentials_run_commands(credentials))
		json_array_append_new(provisions, json_string(FOR_COMMANDS));
}

/* What a jail must have been prepared for when it was built. */
static json_t *list_provisions(const struct access *access, const json_t *credentials)
{
	const struct policy *policy = access->policy;
	AUTO_STRINGS struct strings writable = { 0 };
	const struct {
		bool needed;
		const char *text;
	} simple[] = {
		{ policy->settings[KEY_TOOLS].count, FOR_TOOL_RUNS },
		{ policy_program(policy, KEY_NOTIFY), FOR_NOTIFY },
		{ policy_learns(policy), FOR_LEARNING },
		{ access_guards_names(access), FOR_COVERED_NAMES },
	};
	json_t *provisions = json_array();

	provide_for_credentials(credentials, provisions);
	for (size_t i = 0; i < COUNT(simple); i++)
		if (simple[i].needed)
			json_array_append_new(provisions, json_string(simple[i].text));
	/* gVisor keeps the mounts that it has started with. */
	for (enum key_id id = KEY_READ; policy_uses_gvisor(policy) && id <= KEY_WRITE; id++)
		for (size_t i = 0; i < policy->settings[id].count; i++)
			json_array_append_new(provisions,
					      json_sprintf("%s = %s", keys[id].name,
							   policy->settings[id].values[i]->text));
	access_writable_paths(access, &writable);
	for (size_t i = 0; i < writable.count; i++)
		provide_for_writing(policy, writable.item[i], provisions);
	return provisions;
}

json_t *policy_marks(const struct config *config, const struct access *access,
		     const struct account *account)
{
	const struct policy *policy = access->policy;
	json_t *credentials = credentials_resolve(config, policy);
	json_t *all =
		json_pack("{so so so}", "secrets_changed", secret_stamps(policy), "tool_details",
			  describe_tools(config, policy), "credential_details", credentials);
	json_t *fixed = json_pack("{so}", "groups", describe_groups(account));

	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		if (keys[id].place >= ONLY_TOOL || keys[id].place == ONLY_PROFILE)
			continue;
		json_object_set_new(all, keys[id].name, setting_json(policy, id));
		if (keys[id].fixed)
			json_object_set_new(fixed, keys[id].name, setting_json(policy, id));
	}
	if (policy->given_until)
		json_object_set_new(all, GIVEN_UNTIL, json_quantity(policy->given_until));
	return json_pack("{so s{so so}}", "fingerprint", all, "built", "settings", fixed,
			 "provisions", list_provisions(access, credentials));
}

json_t *policy_marks_of(const struct config *config, const char *name, struct error *err)
{
	AUTO_ACCOUNT struct account account = { 0 };
	AUTO_POLICY struct policy policy = { 0 };
	AUTO_ACCESS struct access access = { 0 };

	if (account_lookup_agent(name, &account, err) < 0 ||
	    account_resolve(config, &account, &policy, err) < 0 ||
	    access_open(&access, &policy, name, installed_read, err) < 0)
		return NULL;
	return policy_marks(config, &access, &account);
}

bool marks_need_reload(const json_t *record, const json_t *marks)
{
	return json_object_get(record, "built") && !json_object_get(record, "tool") &&
	       !json_equal(json_object_get(record, "fingerprint"),
			   json_object_get(marks, "fingerprint"));
}

static json_t *built_part(const json_t *record, const char *part)
{
	return json_object_get(json_object_get(record, "built"), part);
}

bool record_has_provision(const json_t *record, const char *provision)
{
	return json_array_has_text(built_part(record, "provisions"), provision);
}

static bool nests(const json_t *record)
{
	const json_t *settings = built_part(record, "settings");

	return text_equal(json_get_text(settings, keys[KEY_NESTING].name), "yes") ||
	       text_equal(json_get_text(settings, keys[KEY_RUNTIME].name), "gvisor");
}

bool marks_end_jail(const json_t *record, const json_t *marks)
{
	static const enum key_id lists[] = { KEY_READ, KEY_WRITE, KEY_HIDE };
	bool ends = false;

	for (size_t i = 0; i < COUNT(lists) && nests(record); i++) {
		const char *name = keys[lists[i]].name;
		const json_t *was = json_object_get(json_object_get(record, "fingerprint"), name),
			     *now = json_object_get(json_object_get(marks, "fingerprint"), name),
			     *each;
		size_t index;

		/* Only a policy that is checked for nesting may add a share. */
		if (lists[i] == KEY_HIDE || !nests(marks))
			ends = ends || json_array_size(now) > json_array_size(was);
		json_array_foreach(was, index, each)
			ends = ends || !json_array_has_text(now, json_string_value(each));
	}
	return ends;
}

json_t *marks_conflicts(const json_t *record, const json_t *marks)
{
	json_t *conflicts = json_array(), *value;
	const char *name;
	size_t index;

	if (!json_object_get(record, "built")) {
		json_array_append_new(conflicts, json_string("an upgrade of agentjail"));
		return conflicts;
	}
	json_object_foreach(built_part(marks, "settings"), name, value)
		if (!json_equal(value, json_object_get(built_part(record, "settings"), name)))
			json_array_append_new(conflicts, json_string(name));
	json_array_foreach(built_part(marks, "provisions"), index, value)
		if (!record_has_provision(record, json_string_value(value)))
			json_array_append(conflicts, value);
	/* What a reload, or a change on the host, has shown that it cannot take. */
	json_array_foreach(json_object_get(record, "unfit"), index, value)
		if (!json_array_has_text(conflicts, json_string_value(value)))
			json_array_append(conflicts, value);
	return conflicts;
}
