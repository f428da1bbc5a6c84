#include "lib/net_policy.h"

#include <resolv.h>
#include <strings.h>

#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/ini.h"
#include "lib/text.h"
#include "lib/variables.h"

#define PRESET_SUFFIX ".list"

static enum net_effect effect_of(const struct value *value)
{
	if (value->key == &keys[KEY_ALLOW_PRIVATE])
		return EFFECT_OPEN_PRIVATE;
	return value->key == &keys[KEY_DENY] ? EFFECT_DENY : EFFECT_ALLOW;
}

int parse_net_rule(const char *text, struct value *value, struct error *err)
{
	struct net_rule rule;

	if (text[0] == '@' && effect_of(value) != EFFECT_OPEN_PRIVATE) {
		if (strchr(text, '.') || !net_name_normalise(text + 1, strlen(text + 1), rule.name))
			return fail(err,
				    "\"%.60s\" is not a preset; write one like @pypi, "
				    "without a port",
				    text);
		value->text = xformat("@%s", rule.name);
		return 0;
	}
	if (net_rule_parse(text, effect_of(value), &rule, err) < 0)
		return -1;
	value->text = net_rule_format(&rule);
	return 0;
}

int parse_proxy(const char *text, struct value *value, struct error *err)
{
	AUTO_STRINGS struct strings words = { 0 };
	struct value file = { 0 };
	struct net_rule proxy;

	if (strcasecmp(text, "none") == 0) {
		value->text = xstrdup("none");
		return 0;
	}
	if (ini_split(text, &words, err) < 0)
		return -1;
	/* The text is not repeated, since it may hold a password. */
	if (words.count < 1 || words.count > 2 || strchr(words.item[0], '@'))
		return fail(err, "write HOST:PORT, and then a file that holds USER:PASSWORD if the "
				 "proxy wants them");

	char *host = words.item[0] + (strncasecmp(words.item[0], "http://", 7) == 0 ? 7 : 0);
	if (host[0] && host[strlen(host) - 1] == '/')
		host[strlen(host) - 1] = '\0';
	if (strstr(host, "://"))
		return fail(err, "only a plain HTTP proxy will do; write HOST:PORT");
	if (net_target_parse(host, &proxy, err) < 0 ||
	    (words.count == 2 && parse_path(words.item[1], &file, err) < 0))
		return -1;
	value->text = net_rule_format(&proxy);
	if (file.text)
		xappend(&value->text, " %s", file.text);
	free(file.text);
	return 0;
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

int proxy_password_read(const char *file, char encoded[PROXY_PASSWORD_MAX], struct error *err)
{
	AUTO_FREE char *text = secret_file_read(file, err);

	if (!text)
		return -1;
	if (!strchr(text, ':') || strpbrk(text, "\r\n") ||
	    b64_ntop((const unsigned char *)text, strlen(text), encoded, PROXY_PASSWORD_MAX) < 0)
		return fail(err, "%s must hold one line, USER:PASSWORD, of at most %d bytes", file,
			    (PROXY_PASSWORD_MAX - 1) / 4 * 3);
	return 0;
}

static int no_such_preset(const char *dir, const char *name, struct error *err)
{
	AUTO_STRINGS struct strings files = { 0 };
	AUTO_FREE char *all = xstrdup("");

	dir_list(AT_FDCWD, dir, &files);
	for (size_t i = 0; i < files.count; i++)
		xappend(&all, " @%.*s", (int)strcspn(files.item[i], "."), files.item[i]);
	return fail(err, "there is no preset @%.60s; choose from:%s", name, all);
}

static int read_preset(const char *dir, const char *name, struct strings *words, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/%s" PRESET_SUFFIX, dir, name);
	AUTO_FREE char *text = file_read(AT_FDCWD, path);

	if (!text)
		return errno == ENOENT ? no_such_preset(dir, name, err)
				       : fail_errno(err, "read %s", path);
	text_words(text, words);
	return 0;
}

int net_rules_add_text(struct net_rules *rules, const char *text, enum net_effect effect,
		       const char *dir, struct error *err)
{
	AUTO_STRINGS struct strings words = { 0 };
	struct net_rule rule;

	if (text[0] != '@')
		strings_add(&words, text);
	else if (read_preset(dir, text + 1, &words, err) < 0)
		return -1;
	for (size_t i = 0; i < words.count; i++) {
		if (net_rule_parse(words.item[i], effect, &rule, err) < 0)
			return fail_within(err, "%s", text);
		net_rules_add(rules, &rule);
	}
	return 0;
}

static int add_value(struct net_rules *rules, const struct value *value, const char *dir,
		     struct error *err)
{
	return net_rules_add_text(rules, value->text, effect_of(value), dir, err) < 0
		       ? fail_at(err, &value->origin)
		       : 0;
}

int net_rules_resolve(const struct policy *policy, const char *dir, struct net_rules *rules,
		      struct error *err)
{
	static const enum key_id sources[] = { KEY_ALLOW, KEY_DENY, KEY_ALLOW_PRIVATE };

	for (const enum key_id *id = sources; id < sources + COUNT(sources); id++)
		for (size_t i = 0; i < policy->settings[*id].count; i++)
			if (add_value(rules, policy->settings[*id].values[i], dir, err) < 0)
				return -1;
	return 0;
}

int config_check_presets(struct config *config, const char *dir, struct error *err)
{
	for (size_t i = 0; i < config->count; i++) {
		for (size_t j = 0; j < config->sections[i].count; j++) {
			const struct value *value = &config->sections[i].values[j];
			AUTO_NET_RULES struct net_rules rules = { 0 };
			const char *text = value->text ? value->text : "";
			const char *name = value->key == &keys[KEY_MAY_REQUEST]
						   ? text_after(text, "net:")
					   : value->key->type->parse_word == parse_net_rule ? text
											    : NULL;
			AUTO_FREE char *preset =
				name && name[0] == '@' ? xstrndup(name, strcspn(name, " ")) : NULL;

			if (!preset ||
			    net_rules_add_text(&rules, preset, EFFECT_DENY, dir, err) == 0)
				continue;
			fail_at(err, &value->origin);
			if (section_blame(&config->sections[i], err) < 0)
				return -1;
		}
	}
	return 0;
}
