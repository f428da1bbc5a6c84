#include "lib/policy/net_policy.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/policy/net_rule_parse.h"
#include "lib/policy/value_types.h"

#define PRESET_SUFFIX ".list"

static enum net_effect effect_of(const struct value *value)
{
	if (value->key == &keys[KEY_ALLOW_PRIVATE])
		return EFFECT_OPEN_PRIVATE;
	if (value->key == &keys[KEY_NO_PROXY])
		return EFFECT_DIRECT;
	return value->key == &keys[KEY_DENY] ? EFFECT_DENY : EFFECT_ALLOW;
}

bool policy_proxy(const struct policy *policy, struct net_rule *proxy, const char **file)
{
	const char *text = policy_value(policy, KEY_UPSTREAM_PROXY)->text;
	const char *space = strchrnul(text, ' ');
	AUTO_FREE char *host = xstrndup(text, (size_t)(space - text));
	struct error none;

	*file = *space ? space + 1 : NULL;
	return net_target_parse(host, proxy, &none) == 0;
}

static int no_such_preset(shipped_reader *shipped, const char *name, struct error *err)
{
	AUTO_STRINGS struct strings files = { 0 };
	AUTO_FREE char *listing = shipped("presets/");
	AUTO_FREE char *all = xstrdup("");

	text_split(listing ? listing : "", "\n", &files);
	for (size_t i = 0; i < files.count; i++)
		xappend(&all, " @%.*s", (int)strcspn(files.item[i], "."), files.item[i]);
	return fail(err, "there is no preset @%.60s; choose from:%s", name, all);
}

static int read_preset(shipped_reader *shipped, const char *name, struct strings *words,
		       struct error *err)
{
	AUTO_FREE char *path = xformat("presets/%s" PRESET_SUFFIX, name);
	AUTO_FREE char *text = shipped(path);

	if (!text)
		return errno == ENOENT ? no_such_preset(shipped, name, err)
				       : fail_errno(err, "read " DATADIR "/%s", path);
	text_words(text, words);
	return 0;
}

int net_rules_add_text(struct net_rules *rules, const char *text, enum net_effect effect,
		       shipped_reader *shipped, struct error *err)
{
	AUTO_STRINGS struct strings words = { 0 };
	struct net_rule rule;

	if (text[0] != '@')
		strings_add(&words, text);
	else if (read_preset(shipped, text + 1, &words, err) < 0)
		return -1;
	for (size_t i = 0; i < words.count; i++) {
		/* As with deny, a port may be left out and any address named. */
		if (net_rule_parse(words.item[i], effect == EFFECT_DIRECT ? EFFECT_DENY : effect,
				   &rule, err) < 0)
			return fail_within(err, "%s", text);
		rule.effect = effect;
		net_rules_add(rules, &rule);
	}
	return 0;
}

static int add_value(struct net_rules *rules, const struct value *value, shipped_reader *shipped,
		     struct error *err)
{
	return net_rules_add_text(rules, value->text, effect_of(value), shipped, err) < 0
		       ? fail_at(err, &value->origin)
		       : 0;
}

int net_rules_resolve(const struct policy *policy, shipped_reader *shipped, struct net_rules *rules,
		      struct error *err)
{
	static const enum key_id sources[] = { KEY_ALLOW, KEY_DENY, KEY_ALLOW_PRIVATE,
					       KEY_NO_PROXY };

	for (const enum key_id *id = sources; id < sources + COUNT(sources); id++)
		for (size_t i = 0; i < policy->settings[*id].count; i++)
			if (add_value(rules, policy->settings[*id].values[i], shipped, err) < 0)
				return -1;
	return 0;
}

int config_check_presets(struct config *config, shipped_reader *shipped, struct error *err)
{
	for (size_t i = 0; i < config->count; i++) {
		for (size_t j = 0; j < config->sections[i].count; j++) {
			const struct value *value = &config->sections[i].values[j];
			AUTO_NET_RULES struct net_rules rules = { 0 };
			const char *text = value->text ? value->text : "";
			const char *name =
				value->key == &keys[KEY_MAY_REQUEST] ? text_after(text, "net:")
				: value->key->type == &allow_type || value->key->type == &deny_type
					? text
					: NULL;
			AUTO_FREE char *preset =
				name && name[0] == '@' ? xstrndup(name, strcspn(name, " ")) : NULL;

			if (!preset ||
			    net_rules_add_text(&rules, preset, EFFECT_DENY, shipped, err) == 0)
				continue;
			fail_at(err, &value->origin);
			if (section_blame(&config->sections[i], err) < 0)
				return -1;
		}
	}
	return 0;
}
