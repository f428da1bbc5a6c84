#include "cli/config/review.h"

#include <grp.h>

#include "cli/config/review_credentials.h"
#include "cli/config/review_shares.h"
#include "cli/config/review_strict.h"
#include "cli/host/mac.h"
#include "cli/host/rights.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/pattern.h"
#include "lib/base/report.h"
#include "lib/base/text.h"
#include "lib/policy/nesting.h"
#include "lib/policy/net_policy.h"
#include "lib/store/device.h"
#include "lib/store/groups.h"
#include "lib/store/hidden.h"
#include "lib/store/host_limits.h"
#include "lib/store/keeper.h"
#include "lib/store/owner.h"
#include "lib/store/runsc.h"
#include "lib/store/secret.h"
#include "lib/store/share.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/installed.h"
#include "lib/sys/presence.h"
#include "lib/sys/trusted.h"

int installation_check(struct error *err)
{
	static const char *const parts[] = { MODULE_PATH, BUILD_PATH, MONITOR_PATH, HELPER_PATH,
					     WARDEN_PATH, SCOPE_PATH, BROKER_PATH,  COVER_PATH,
					     KEEPER_PATH, BPF_PATH,   INSIDE_PATH,  JAILSH_PATH,
					     PROXY_PATH,  OWNER_PATH, FILES_PATH };

	for (size_t i = 0; i < COUNT(parts); i++)
		if (file_check_trusted(parts[i], err) < 0)
			return fail_within(err, "agentjail is not safely installed");
	return 0;
}

static void note_at(struct findings *findings, enum verdict verdict, const char *name,
		    const struct origin *origin, const char *text)
{
	finding(findings, verdict, name, "%s:%u: %s", origin->file, origin->line, text);
}

/* A section that applies to nobody is most often a slip that leaves an agent too loose. */
static void review_subject(const struct config *config, const struct section *section,
			   struct findings *findings)
{
	AUTO_ACCOUNT struct account account = { 0 };
	struct error err;

	if (section->origin.kind == SECTION_GROUP &&
	    group_check_section(config, section, &err) < 0) {
		finding(findings, VERDICT_FAIL, "section", "%s", err.text);
	} else if ((section->origin.kind == SECTION_GROUP ||
		    section->origin.kind == SECTION_OWNERS) &&
		   !getgrnam(section->name)) {
		fail(&err, "there is no group %s; to make it, run: groupadd -U USER,... %s",
		     section->name, section->name);
		note_at(findings, VERDICT_WARN, "section", &section->origin, err.text);
	} else if (section->origin.kind == SECTION_ACCOUNT &&
		   account_lookup_agent(section->name, &account, &err) < 0) {
		note_at(findings, VERDICT_WARN, "section", &section->origin, err.text);
	}
}

static void review_unread_files(struct findings *findings)
{
	AUTO_STRINGS struct strings names = { 0 };

	if (dir_list(AT_FDCWD, CONFIG_DIR, &names) < 0 && errno != ENOENT)
		finding(findings, VERDICT_FAIL, "config", "read %s: %s", CONFIG_DIR,
			strerror(errno));
	for (size_t i = 0; i < names.count; i++)
		if (!config_is_drop_in(names.item[i]))
			finding(findings, VERDICT_WARN, "unread",
				"%s/%s is not read: only *.conf is", CONFIG_DIR, names.item[i]);
}

/* What an admin writes in one file does nothing while a later file sets the same key. */
static void review_overrides(const struct section *sections, size_t count,
			     struct findings *findings)
{
	const struct value *last[KEY_COUNT] = { 0 };

	for (size_t i = count; i--;) {
		for (size_t j = sections[i].count; j--;) {
			const struct value *value = &sections[i].values[j];
			const struct value *later = last[value->key - keys];

			if (!later)
				last[value->key - keys] = value;
			else if (!value->key->list && !value_equal(value, later)) {
				AUTO_FREE char *text = value_format(value);

				finding(findings, VERDICT_WARN, "overridden",
					"%s:%u: %s = %s does nothing, since %s sets it too",
					value->origin.file, value->origin.line, value->key->name,
					text, later->origin.file);
			}
		}
	}
}

/* A path that is not there is hidden once it comes, but is more often mistyped. */
static void review_hidden(const char *agent, const struct policy *policy, struct findings *findings)
{
	const struct setting *hidden = &policy->settings[KEY_HIDE];
	AUTO_FREE char *home = xformat("%s/%s", JAIL_HOMES, agent);
	AUTO_ACCESS struct access access = { 0 };
	struct error err;

	if (!hidden->count && !policy_nests(policy))
		return;
	if (access_open(&access, policy, agent, installed_read, &err) < 0 ||
	    hidden_add_aliases(&access, agent, &err) < 0)
		finding(findings, VERDICT_FAIL, "hide", "%s", err.text);
	else if (nesting_check(&access, &err) < 0)
		finding(findings, VERDICT_FAIL, "nesting", "%s", err.text);
	for (size_t i = 0; i < hidden->count; i++) {
		const char *pattern = hidden->values[i]->text;
		AUTO_FREE char *stem = xstrndup(pattern, pattern_stem(pattern));

		if (!stem[0] || file_exists(stem) || path_within(stem, home))
			continue;
		fail(&err, "%s does not exist yet; see that it is spelt right", stem);
		note_at(findings, VERDICT_WARN, "hide", &hidden->values[i]->origin, err.text);
	}
}

/* `account` is NULL for one that is yet to be added. */
static void review_paths(const struct host *host, const char *agent, const struct account *account,
			 const struct policy *policy, struct share_uses *uses,
			 struct findings *findings)
{
	size_t count;
	AUTO_FREE const struct value **shares = policy_shares(policy, &count);
	struct error err;

	for (size_t i = 0; i < count; i++) {
		const bool writable = share_is_writable(shares[i]);
		AUTO_CLOSE int share = share_open(shares[i]->text, writable, agent, &err);

		if (share < 0 || share_check_kinds(share, shares[i]->text, &err) < 0 ||
		    mac_check_share(host, share, shares[i]->text, writable, &err) < 0)
			note_at(findings, VERDICT_FAIL, "share", &shares[i]->origin, err.text);
		else if (uses)
			review_share(uses, host, agent, policy, shares[i], share, findings);
		if (share >= 0 && account &&
		    !rights_suffice(account, shares[i]->text, shares[i]->text, writable)) {
			fail(&err,
			     "%s may not %s %s on the host; give it that by a group or an ACL",
			     agent, shares[i]->key->name, shares[i]->text);
			note_at(findings, VERDICT_WARN, "rights", &shares[i]->origin, err.text);
		}
	}
	review_hidden(agent, policy, findings);
}

/* The host's base, devices and secrets, as the builder will look for them. */
static void review_sources(const struct host *host, const struct policy *policy,
			   struct findings *findings)
{
	const struct setting *secrets = &policy->settings[KEY_SECRET];
	AUTO_DEVICES struct devices devices = { 0 };
	char password[PROXY_PASSWORD_MAX];
	struct net_rule proxy;
	const char *file;
	struct error err;

	AUTO_CLOSE int base =
		policy_base(policy) ? open(policy_base(policy), O_PATH | O_CLOEXEC) : -1;
	if (policy_base(policy) &&
	    (base_check(policy_base(policy), policy_has_root(policy), &err) < 0 ||
	     mac_check_share(host, base, policy_base(policy), false, &err) < 0))
		note_at(findings, VERDICT_FAIL, "base", &policy_value(policy, KEY_BASE)->origin,
			err.text);
	if (policy_proxy(policy, &proxy, &file) && file &&
	    proxy_password_read(file, password, &err) < 0)
		note_at(findings, VERDICT_FAIL, "proxy",
			&policy_value(policy, KEY_UPSTREAM_PROXY)->origin, err.text);
	AUTO_FREE char *runsc = policy_uses_gvisor(policy) ? runsc_find(&err) : NULL;
	if (policy_uses_gvisor(policy) && !runsc)
		note_at(findings, VERDICT_FAIL, "runtime",
			&policy_value(policy, KEY_RUNTIME)->origin, err.text);
	if (devices_find(policy, &devices, &err) < 0)
		finding(findings, VERDICT_FAIL, "device", "%s", err.text);
	for (size_t i = 0; i < secrets->count; i++) {
		AUTO_FREE char *variable = secret_read(secrets->values[i], &err);

		if (!variable)
			note_at(findings, VERDICT_FAIL, "secret", &secrets->values[i]->origin,
				err.text);
	}
}

static void review_run_time(const struct host *host, const struct config *config, const char *agent,
			    const struct policy *policy, struct findings *findings)
{
	const struct setting *tools = &policy->settings[KEY_TOOLS];
	const char *notify = policy_program(policy, KEY_NOTIFY);
	AUTO_CEILINGS struct ceilings ceilings = { 0 };
	struct error err;

	if (notify && (file_check_trusted(notify, &err) < 0 ||
		       (access(notify, X_OK) < 0 && fail_errno(&err, "run %s", notify))))
		note_at(findings, VERDICT_FAIL, "notify", &policy_value(policy, KEY_NOTIFY)->origin,
			err.text);
	ceilings_resolve(policy, installed_read, &ceilings, &err);
	for (const struct ceiling *each = ceilings.item; each < ceilings.item + ceilings.count;
	     each++) {
		const bool writable = each->grant.kind == GRANT_WRITE;
		AUTO_CLOSE int share =
			grant_is_path(&each->grant)
				? share_open(each->grant.subject, writable, agent, &err)
				: -1;

		if (grant_is_path(&each->grant) &&
		    (share < 0 ||
		     mac_check_share(host, share, each->grant.subject, writable, &err) < 0))
			note_at(findings, VERDICT_WARN, "request", &each->value->origin, err.text);
	}
	for (size_t i = 0; i < tools->count; i++) {
		AUTO_POLICY struct policy tool = { 0 };

		if (policy_resolve_tool(config, policy, tools->values[i]->text, &tool, &err) < 0 ||
		    host_check_policy(host, &tool, &err) < 0) {
			finding(findings, VERDICT_FAIL, "tool", "%s", err.text);
			continue;
		}
		review_paths(host, agent, NULL, &tool, NULL, findings);
		review_sources(host, &tool, findings);
		review_credentials(config, &tool, false, findings);
		if (!policy_base(&tool) &&
		    file_check_trusted(policy_value(&tool, KEY_EXEC)->text, &err) < 0)
			note_at(findings, VERDICT_WARN, "tool",
				&policy_value(&tool, KEY_EXEC)->origin, err.text);
	}
}

static void review_idle_keys(const char *agent, const struct policy *policy,
			     struct findings *findings)
{
	const struct setting *granted = &policy->settings[KEY_CAPABILITIES];
	struct error err;

	if (policy_number(policy, KEY_LINGER) &&
	    policy_number(policy, KEY_SCOPE) == SCOPE_CONNECTION) {
		fail(&err, "linger does nothing for %s without scope = key or account", agent);
		note_at(findings, VERDICT_WARN, "idle", &policy_value(policy, KEY_LINGER)->origin,
			err.text);
	}
	if (policy_sets(policy, KEY_STATE) && !keeper_is_wanted(policy)) {
		fail(&err, "state does nothing for %s with workspace = ephemeral", agent);
		note_at(findings, VERDICT_WARN, "idle", &policy_value(policy, KEY_STATE)->origin,
			err.text);
	}
	if (policy_learns(policy)) {
		fail(&err,
		     "mode = learn lets %s reach every public host and make further system calls",
		     agent);
		note_at(findings, VERDICT_WARN, "learn", &policy_value(policy, KEY_MODE)->origin,
			err.text);
	}
	if (granted->count && !policy_is_root(policy)) {
		fail(&err, "capabilities does nothing for %s without user = root", agent);
		note_at(findings, VERDICT_WARN, "idle", &granted->values[0]->origin, err.text);
	}
}

/*
 * An empty name stands for an agent that no section names. One that is yet to be added is taken to
 * be in the agents' group alone.
 */
static void review_agent(const struct config *config, const struct host *host, const char *name,
			 bool added, struct share_uses *uses, struct findings *findings)
{
	AUTO_ACCOUNT struct account account = { 0 };
	AUTO_POLICY struct policy policy = { 0 };
	struct error err;

	if (!added)
		strings_add(&account.groups, AGENT_GROUP);
	if ((added && account_lookup(name, &account, &err) < 0) ||
	    policy_resolve(config, name, &account.groups, &policy, &err) < 0) {
		finding(findings, VERDICT_FAIL, "policy", "%s", err.text);
		return;
	}
	review_idle_keys(name[0] ? name : "agents", &policy, findings);
	/* What follows needs root's view of the host. */
	if (geteuid() != 0)
		return;
	if (host_check_policy(host, &policy, &err) < 0)
		finding(findings, VERDICT_FAIL, "host", "%s", err.text);
	if (added && owner_check_standing(config, &policy, name, &err) < 0)
		note_at(findings, VERDICT_WARN, "owner", &policy_value(&policy, KEY_OWNER)->origin,
			err.text);
	review_paths(host, name, added ? &account : NULL, &policy, uses, findings);
	review_sources(host, &policy, findings);
	review_credentials(config, &policy, true, findings);
	review_run_time(host, config, name, &policy, findings);
}

/* An owner could not mend these when she adds her first agent. */
static void review_owners(const struct config *config, struct findings *findings)
{
	for (size_t i = 0; geteuid() == 0 && i < config->count; i++) {
		AUTO_POLICY struct policy owners = { 0 }, policy = { 0 };
		struct error reported;

		if (config->sections[i].origin.kind == SECTION_OWNERS &&
		    policy_resolve_owners(config, config->sections[i].name, &owners, &reported) ==
			    0 &&
		    policy_resolve_profile(config, policy_value(&owners, KEY_PROFILE)->text,
					   &policy, &reported) == 0)
			review_credentials(config, &policy, true, findings);
	}
}

static void review_host(const struct config *config, const struct strings *newcomers,
			struct findings *findings)
{
	__attribute__((cleanup(share_uses_free))) struct share_uses uses = { 0 };
	AUTO_STRINGS struct strings agents = { 0 };
	struct host host;
	struct error err;

	host_probe(&host);
	review_unread_files(findings);
	if (account_list_agents(&agents, &err) < 0)
		finding(findings, VERDICT_FAIL, "account", "%s", err.text);
	if (agents.count == 0)
		strings_add(&agents, "");
	for (size_t i = 0; i < agents.count; i++)
		review_agent(config, &host, agents.item[i], agents.item[i][0], &uses, findings);
	for (size_t i = 0; newcomers && i < newcomers->count; i++) {
		const char *name = newcomers->item[i];

		if (!text_among(name, (const char *const *)agents.item, agents.count))
			review_agent(config, &host, name, false, NULL, findings);
	}
	review_owners(config, findings);
	review_crosstalk(&uses, findings);
}

static void review(const char *path, const struct draft *draft, const struct strings *newcomers,
		   struct findings *findings)
{
	AUTO_CONFIG struct config config = { 0 };
	const bool failed_before = findings->failed;
	size_t count;
	struct error err;

	if ((path ? config_load_file(&config, path, &err)
		  : config_load_draft(&config, draft, &err)) < 0) {
		finding(findings, VERDICT_FAIL, "config", "%s", err.text);
		return;
	}
	findings->failed = false;
	for (size_t i = 0; i < config.count; i++) {
		const struct section *section = &config.sections[i];

		if (section->mistake)
			finding(findings, VERDICT_FAIL, "config", "%s", section->mistake);
		else if ((i == 0 || section[-1].origin.kind != section->origin.kind ||
			  !text_equal(section[-1].name, section->name)) &&
			 policy_check_section(&config, section, &err) < 0)
			finding(findings, VERDICT_FAIL, "policy", "%s", err.text);
		if (config_find(&config, section->origin.kind, section->name, &count) == section)
			review_overrides(section, count, findings);
		if (!path)
			review_subject(&config, section, findings);
	}
	if (!path)
		review_host(&config, newcomers, findings);
	if (findings->strict)
		review_strict(&config, !path, findings);
	if (!findings->failed)
		finding(findings, VERDICT_OK, "config", "%s is valid%s",
			path ? path : "the configuration",
			path || geteuid() == 0 ? ""
					       : "; only root can check the files that it names");
	findings->failed = findings->failed || failed_before;
}

void review_config(const char *path, struct findings *findings)
{
	review(path, NULL, NULL, findings);
}

void review_draft(const struct draft *draft, const struct strings *newcomers,
		  struct findings *findings)
{
	review(NULL, draft, newcomers, findings);
}

bool review_prospects(const char *agent)
{
	AUTO_CONFIG struct config config = { 0 };
	struct findings findings = { 0 };
	const char *text;
	json_t *item;
	struct error err;
	struct host host;

	host_probe(&host);
	if (config_load(&config, &err) < 0)
		finding(&findings, VERDICT_FAIL, "config", "%s", err.text);
	else
		review_agent(&config, &host, agent ? agent : "", agent, NULL, &findings);
	json_object_foreach(findings.items, text, item)
		if (text_equal(json_get_text(item, "verdict"), "fail"))
			report("mend this before %s can work: %s", agent ? agent : "agents", text);
	json_decref(findings.items);
	return !findings.failed;
}
