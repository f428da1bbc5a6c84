#include "cli/command.h"
#include "lib/cgroup.h"
#include "lib/cleanup.h"
#include "lib/policy_json.h"
#include "lib/registry.h"

#define ROW "%-12s  %-16s  %-10s  %-24s  %-15s  %s\n"

/* Whether a new login would get something else. So it would if it were refused. */
static bool is_stale(const struct config *config, const json_t *record)
{
	AUTO_ACCOUNT struct account account = { 0 };
	AUTO_POLICY struct policy policy = { 0 };
	struct error ignored;

	if (!config ||
	    account_lookup_agent(json_get_text(record, "account"), &account, &ignored) < 0 ||
	    policy_resolve(config, account.name, &account.groups, &policy, &ignored) < 0)
		return true;

	AUTO_JSON json_t *terms = policy_terms(&policy, &account);
	return !json_equal(terms, json_object_get(record, "terms"));
}

static void finish_records(json_t *jails)
{
	static const char *const internal[] = { "version", "terms", "audience", "keys" };
	AUTO_CONFIG struct config config = { 0 };
	struct error ignored;
	const bool valid = config_load(&config, &ignored) == 0;
	json_t *jail;
	size_t index;

	json_array_foreach(jails, index, jail) {
		json_object_set_new(jail, "stale",
				    json_boolean(is_stale(valid ? &config : NULL, jail)));
		for (size_t i = 0; i < COUNT(internal); i++)
			json_object_del(jail, internal[i]);
	}
}

static void print_row(const json_t *jail)
{
	AUTO_FREE char *state =
		xformat("%s%s",
			json_is_true(json_object_get(jail, "frozen")) ? "frozen"
			: json_get_quantity(jail, "connections")      ? "running"
								      : "lingering",
			json_is_true(json_object_get(jail, "stale")) ? ", stale" : "");

	printf(ROW, json_get_text(jail, "jail"), json_get_text(jail, "account"),
	       json_get_text(jail, "profile"), json_get_text(jail, "started"),
	       json_get_text(jail, "source")[0] ? json_get_text(jail, "source") : "-", state);
}

static int list(const struct arguments *arguments, struct error *err)
{
	AUTO_REGISTRY struct registry registry = REGISTRY_INIT;
	AUTO_JSON json_t *jails = json_array();
	const json_t *jail;
	size_t index;

	if (registry_open(&registry, err) < 0)
		return -1;
	for (size_t i = 0; i < registry.count; i++) {
		json_t *record = registry_read(&registry.jails[i], err);

		if (!record)
			return -1;
		json_object_set_new(record, "frozen",
				    json_boolean(cgroup_is_frozen(registry.jails[i].account,
								  registry.jails[i].id)));
		json_object_set_new(record, "warden", json_integer(registry.jails[i].warden));
		json_array_append_new(jails, record);
	}
	/* A slow reader of our output must not hold up logins. */
	registry_unlock(&registry);
	finish_records(jails);

	if (arguments->option[OPT_JSON]) {
		json_print(json_incref(jails));
		return EXIT_YES;
	}
	printf(ROW, "JAIL", "ACCOUNT", "PROFILE", "STARTED", "SOURCE", "STATE");
	json_array_foreach(jails, index, jail)
		print_row(jail);
	return EXIT_YES;
}

const struct command_spec list_command = {
	.name = "list",
	.synopsis = "[--json]",
	.summary = "List the live jails",
	.help = "Lists the live jails, and sweeps up after any whose warden was killed. A jail is\n"
		"stale once its policy or groups have changed: new logins no longer join it.\n",
	.options = TAKES(OPT_JSON),
	.needs_root = true,
	.run = list,
};
