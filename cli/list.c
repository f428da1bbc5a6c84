#include "cli/command.h"
#include "lib/registry.h"

#define ROW "%-12s  %-16s  %-10s  %-24s  %s\n"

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
		json_object_del(record, "version");
		json_object_set_new(record, "warden", json_integer(registry.jails[i].warden));
		json_array_append_new(jails, record);
	}
	/* A slow reader of our output must not hold up logins. */
	registry_unlock(&registry);

	if (arguments->option[OPT_JSON]) {
		json_print(json_incref(jails));
		return EXIT_YES;
	}
	printf(ROW, "JAIL", "ACCOUNT", "PROFILE", "STARTED", "SOURCE");
	json_array_foreach(jails, index, jail)
		printf(ROW, json_get_text(jail, "jail"), json_get_text(jail, "account"),
		       json_get_text(jail, "profile"), json_get_text(jail, "started"),
		       json_get_text(jail, "source")[0] ? json_get_text(jail, "source") : "-");
	return EXIT_YES;
}

const struct command_spec list_command = {
	.name = "list",
	.synopsis = "[--json]",
	.summary = "List the live jails",
	.help = "Lists the live jails, and sweeps up after any whose warden was killed.\n",
	.options = TAKES(OPT_JSON),
	.needs_root = true,
	.run = list,
};
