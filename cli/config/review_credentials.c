#include "cli/config/review_credentials.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json_list.h"
#include "lib/base/text.h"
#include "lib/policy/credential.h"
#include "lib/policy/credential_values.h"
#include "lib/policy/net_judge.h"
#include "lib/policy/net_policy.h"
#include "lib/policy/services.h"
#include "lib/store/bundle.h"
#include "lib/store/secret.h"
#include "lib/sys/installed.h"
#include "lib/sys/trusted.h"

/* A command is not run, since it may have a cost or an effect. */
static int check_source(const json_t *definition, struct error *err)
{
	const char *command = json_get_text(definition, "command");
	AUTO_FREE char *bundle = bundle_read(err);

	if (!bundle || (command[0] && file_check_trusted(command, err) < 0))
		return -1;
	if (command[0])
		return access(command, X_OK) < 0 ? fail_errno(err, "run %s", command) : 0;

	const char *file = json_get_text(definition, "file");
	AUTO_FREE char *text = secret_file_read(file, err);
	AUTO_FREE char *value = text ? credential_value_parse(text, NULL, err) : NULL;
	return value ? 0 : text ? fail_within(err, "%s", file) : -1;
}

static bool is_allowed(const struct net_rules *rules, const char *host)
{
	AUTO_FREE char *name = xstrndup(host, strcspn(host, ":"));
	uint64_t port = 0;

	text_number(host + strlen(name) + 1, &port);
	return net_judge_name(rules, name, (uint16_t)port) == NET_ALLOWED;
}

/* Returns the first host if none of them is allowed. */
static const char *find_closed(const struct strings *hosts, const struct net_rules *rules)
{
	for (size_t i = 0; i < hosts->count; i++)
		if (is_allowed(rules, hosts->item[i]))
			return NULL;
	return hosts->count ? hosts->item[0] : NULL;
}

static void review_one(const struct config *config, const struct value *name,
		       const struct net_rules *rules, struct findings *findings)
{
	struct error err;
	AUTO_JSON json_t *definition = credential_resolve(config, name->text, &err);
	AUTO_STRINGS struct strings hosts = { 0 };

	json_array_texts(json_object_get(definition, "host"), &hosts);
	if (!definition || check_source(definition, &err) < 0)
		finding(findings, VERDICT_FAIL, "credential", "[credential %s]: %s", name->text,
			err.text);

	const char *closed = rules ? find_closed(&hosts, rules) : NULL;
	if (closed)
		finding(findings, VERDICT_WARN, "credential",
			"%s:%u: the credential %s opens no host; add allow = %s", name->origin.file,
			name->origin.line, name->text, closed);
}

static bool reaches_public_host(const struct net_rules *rules)
{
	for (size_t i = 0; i < rules->count; i++)
		if (rules->item[i].effect == EFFECT_ALLOW &&
		    !net_rule_is_private(&rules->item[i]) &&
		    !text_equal(rules->item[i].name, HOST_LOOPBACK_NAME))
			return true;
	return false;
}

static const struct service *service_with(const char *variable)
{
	for (const struct service *each = services; each->name; each++) {
		AUTO_STRINGS struct strings names = { 0 };

		text_split(each->variables, " ", &names);
		if (text_among(variable, (const char *const *)names.item, names.count))
			return each;
	}
	return NULL;
}

static void suggest_credential(const struct value *secret, struct findings *findings)
{
	AUTO_FREE char *variable = xstrndup(secret->text, strcspn(secret->text, " "));
	const struct service *service = service_with(variable);

	finding(findings, VERDICT_WARN, "secret",
		"%s:%u: an agent can read %s and send it to any allowed host; a [credential]%s%s "
		"keeps it out of the jail",
		secret->origin.file, secret->origin.line, variable,
		service ? " with service = " : "", service ? service->name : "");
}

void review_credentials(const struct config *config, const struct policy *policy, bool is_agent,
			struct findings *findings)
{
	const struct setting *names = &policy->settings[KEY_CREDENTIALS];
	const struct setting *secrets = &policy->settings[KEY_SECRET];
	AUTO_NET_RULES struct net_rules rules = { 0 };
	struct error err;

	if ((!names->count && !secrets->count) ||
	    net_rules_resolve(policy, installed_read, &rules, &err) < 0)
		return;

	const bool may_open_more = policy_learns(policy) || policy->settings[KEY_MAY_REQUEST].count;
	for (size_t i = 0; i < names->count; i++)
		review_one(config, names->values[i], may_open_more ? NULL : &rules, findings);
	for (size_t i = 0; is_agent && i < secrets->count && reaches_public_host(&rules); i++)
		suggest_credential(secrets->values[i], findings);
}
