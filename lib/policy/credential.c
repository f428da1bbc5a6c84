#include "lib/policy/credential.h"

#include "lib/base/cleanup.h"
#include "lib/base/json_list.h"
#include "lib/base/text.h"
#include "lib/policy/credential_values.h"
#include "lib/policy/policy_json.h"
#include "lib/policy/services.h"

static bool has(const json_t *definition, enum key_id id)
{
	const json_t *value = json_object_get(definition, keys[id].name);

	return json_is_string(value) || json_array_size(value);
}

static void set_unless_given(json_t *definition, enum key_id id, const char *text)
{
	AUTO_STRINGS struct strings words = { 0 };

	if (!text || has(definition, id))
		return;
	json_object_set_new(definition, keys[id].name,
			    keys[id].list ? json_array() : json_string(text));
	text_split(keys[id].list ? text : "", " ", &words);
	for (size_t i = 0; i < words.count; i++)
		json_array_append_new(json_object_get(definition, keys[id].name),
				      json_string(words.item[i]));
}

static int check(const json_t *definition, struct error *err)
{
	if (!has(definition, KEY_HOST))
		return fail(err, "needs a service, or a host");
	if (!has(definition, KEY_HEADER) && !has(definition, KEY_BASIC_USER))
		return fail(err, "needs a service, a header such as Authorization: Bearer {}, or a "
				 "basic_user");
	if (has(definition, KEY_FILE) == has(definition, KEY_COMMAND))
		return fail(err, "needs a file or else a command, which gives its value");
	return 0;
}

json_t *credential_resolve(const struct config *config, const char *name, struct error *err)
{
	AUTO_POLICY struct policy policy = { 0 };
	AUTO_JSON json_t *definition = json_pack("{ss}", "name", name);
	size_t count;
	const struct section *section = config_find(config, SECTION_CREDENTIAL, name, &count);

	if (!section) {
		fail(err, "there is no [credential %.60s]; add one, or name another", name);
		return NULL;
	}
	if (policy_resolve_section(config, section, &policy, err) < 0)
		return NULL;
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (keys[id].place == ONLY_CREDENTIAL)
			json_object_set_new(definition, keys[id].name,
					    keys[id].list || policy.settings[id].count
						    ? setting_json(&policy, id)
						    : json_null());

	const struct service *service = service_find(json_get_text(definition, "service"));
	if (service) {
		set_unless_given(definition, KEY_HOST, service->hosts);
		set_unless_given(definition, KEY_HEADER, service->header);
		set_unless_given(definition, KEY_BASIC_USER, service->basic_user);
		set_unless_given(definition, KEY_VARIABLE, service->variables);
	}
	if (check(definition, err) == 0)
		return json_incref(definition);
	fail_within(err, "%s:%u: [credential %s]", section->origin.file, section->origin.line,
		    name);
	return NULL;
}

json_t *credentials_resolve(const struct config *config, const struct policy *policy)
{
	const struct setting *names = &policy->settings[KEY_CREDENTIALS];
	json_t *all = json_array();
	struct error blamed;

	for (size_t i = 0; i < names->count; i++)
		json_array_append_new(all,
				      credential_resolve(config, names->values[i]->text, &blamed));
	return all;
}

static int check_definition(const struct config *config, const struct section *section,
			    struct error *err)
{
	struct value name = { 0 };
	const int named = credential_type.parse_word(section->name, &name, err);
	AUTO_JSON json_t *definition =
		named < 0 ? NULL : credential_resolve(config, section->name, err);

	free(name.text);
	return named < 0 ? fail_at(err, &section->origin) : definition ? 0 : -1;
}

static int check_uses(const struct config *config, const struct section *section, struct error *err)
{
	for (size_t i = 0; i < section->count; i++) {
		const struct value *value = &section->values[i];

		if (value->key != &keys[KEY_CREDENTIALS] || !value->text)
			continue;

		AUTO_JSON json_t *definition = credential_resolve(config, value->text, err);
		if (!definition)
			return fail_at(err, &value->origin);
	}
	return 0;
}

int config_check_credentials(struct config *config, struct error *err)
{
	/* From the end, where the definitions are. */
	for (size_t i = config->count; i--;) {
		struct section *section = &config->sections[i];
		const int result = section->origin.kind == SECTION_CREDENTIAL
					   ? check_definition(config, section, err)
					   : check_uses(config, section, err);

		if (result < 0 && section_blame(section, err) < 0)
			return -1;
	}
	return 0;
}

json_t *credentials_public(const json_t *definitions)
{
	json_t *all = json_deep_copy(definitions), *each;
	size_t index;

	json_array_foreach(all, index, each) {
		json_object_del(each, keys[KEY_FILE].name);
		json_object_del(each, keys[KEY_COMMAND].name);
	}
	return all;
}

void credentials_collect(const json_t *definitions, enum key_id id, struct strings *all)
{
	const json_t *definition;
	size_t index;

	json_array_foreach(definitions, index, definition)
		json_array_texts(json_object_get(definition, keys[id].name), all);
	strings_sort(all);
}

bool credentials_run_commands(const json_t *definitions)
{
	const json_t *definition;
	size_t index;

	json_array_foreach(definitions, index, definition)
		if (has(definition, KEY_COMMAND))
			return true;
	return false;
}
