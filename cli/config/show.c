#include "cli/common/command.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/policy/policy_json.h"
#include "lib/store/account.h"
#include "lib/store/account_policy.h"
#include "lib/sys/json_output.h"

static void print_line(const char *key, const char *text, const struct origin *origin)
{
	AUTO_FREE char *assignment = xformat("%-14s = %s", key, text);
	AUTO_FREE char *header = origin && origin->file ? origin_header(origin) : NULL;

	if (header)
		printf("%-44s # %s:%u %s\n", assignment, origin->file, origin->line, header);
	else
		printf("%-44s # built in\n", assignment);
}

static void print_setting(const struct setting *setting, const char *key)
{
	if (setting->count == 0)
		print_line(key, "", setting->cleared ? &setting->cleared->origin : NULL);
	for (size_t i = 0; i < setting->count; i++) {
		AUTO_FREE char *text = value_format(setting->values[i]);

		print_line(key, text, &setting->values[i]->origin);
	}
}

static json_t *origin_json(const struct origin *origin)
{
	AUTO_FREE char *header = origin->file ? origin_header(origin) : NULL;

	return header ? json_pack("{so si ss}", "file", json_text(origin->file), "line",
				  (int)origin->line, "section", header)
		      : json_null();
}

static json_t *describe_setting(const struct policy *policy, enum key_id id)
{
	const struct setting *setting = &policy->settings[id];
	json_t *origins = keys[id].list ? json_array() : origin_json(&setting->values[0]->origin);

	for (size_t i = 0; keys[id].list && i < setting->count; i++)
		json_array_append_new(origins, origin_json(&setting->values[i]->origin));
	return json_pack("{so so}", "value", setting_json(policy, id), "origin", origins);
}

static int show(const struct arguments *arguments, struct error *err)
{
	AUTO_ACCOUNT struct account account = { 0 };
	AUTO_CONFIG struct config config = { 0 };
	AUTO_POLICY struct policy policy = { 0 };
	AUTO_JSON json_t *settings = json_object();

	if (account_load_policy(arguments->operands[0], &account, &config, &policy, err) < 0)
		return -1;
	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		if (id == KEY_INHERIT || keys[id].place >= ONLY_TOOL)
			continue;
		if (arguments->option[OPT_JSON])
			json_object_set_new(settings, keys[id].name, describe_setting(&policy, id));
		else
			print_setting(&policy.settings[id], keys[id].name);
	}
	if (arguments->option[OPT_JSON])
		json_print(json_pack("{ss sO}", "account", account.name, "settings", settings));
	return EXIT_YES;
}

const struct command_spec show_command = {
	.name = "show",
	.synopsis = "[--json] NAME",
	.summary = "Show an agent's policy, and where each value was set",
	.help = "Shows the policy that the next login of NAME gets. In JSON, sizes are bytes, "
		"times\n"
		"are seconds, and null is unlimited.\n",
	.options = TAKES(OPT_JSON),
	.least = 1,
	.most = 1,
	.run = show,
};
