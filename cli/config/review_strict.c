#include "cli/config/review_strict.h"

#include <fnmatch.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/policy/access.h"
#include "lib/policy/nesting.h"
#include "lib/store/account.h"
#include "lib/sys/installed.h"

/* A "*" here is one component. */
static const char *const secrets[] = {
	"/root",
	"/home/*/.ssh",
	"/home/*/.aws",
	"/home/*/.azure",
	"/home/*/.gnupg",
	"/home/*/.kube",
	"/home/*/.docker",
	"/home/*/.netrc",
	"/home/*/.git-credentials",
	"/home/*/.npmrc",
	"/home/*/.pypirc",
	"/home/*/.config/gcloud",
	"/home/*/.config/gh",
	"/etc/shadow",
	"/etc/gshadow",
	"/etc/sudoers",
	"/etc/sudoers.d",
	"/etc/ssl/private",
	"/etc/pki/tls/private",
	"/etc/letsencrypt",
	"/etc/krb5.keytab",
	"/etc/kubernetes",
	"/etc/wireguard",
	"/var/lib/docker",
	"/var/lib/kubelet",
	"/var/lib/lxd",
	"/var/snap/lxd",
	"/var/spool/cron",
	"/run/docker.sock",
	"/run/containerd",
	"/run/podman",
	"/run/crio",
	"/run/libvirt",
	"/run/dbus",
	"/run/systemd",
	"/run/user",
	"/run/secrets",
	"/tmp/.X11-unix",
};

static bool touches(const char *pattern, const char *path)
{
	AUTO_FREE char *start = xstrdup(pattern);

	if (fnmatch(pattern, path, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
		return true;
	while (path_up(start))
		if (fnmatch(start, path, FNM_PATHNAME) == 0)
			return true;
	return false;
}

static size_t depth(const char *path)
{
	size_t slashes = 0;

	while ((path = strchr(path, '/')) && path++)
		slashes++;
	return slashes;
}

/* `hidden` may be NULL. */
static const char *find_secret(const char *path, const struct setting *hidden)
{
	const char *plain = path_within(path, "/var/run") ? path + strlen("/var") : path;

	for (size_t i = 0; i < COUNT(secrets); i++) {
		bool covered = false;

		for (size_t j = 0; hidden && j < hidden->count; j++)
			/* Only a share within one home has a secret that `hide` can name. */
			covered = covered || (touches(secrets[i], hidden->values[j]->text) &&
					      path_within(hidden->values[j]->text, path) &&
					      !text_equal(path, JAIL_HOMES) &&
					      depth(hidden->values[j]->text) <= depth(secrets[i]));
		if (!covered && touches(secrets[i], plain))
			return secrets[i];
	}
	return NULL;
}

const char *known_secret(const char *path)
{
	return find_secret(path, NULL);
}

/* An account, a group, a profile, a tool, or the defaults, with all that it would get. */
struct subject {
	const struct section *section;
	char *header;
	struct policy policy;
	struct access access;
};

static void lapse(struct findings *findings, const struct subject *subject, enum lapse which,
		  const struct origin *origin, char *text)
{
	const char *name = keys[KEY_WAIVE].type->choices[which];

	if (!policy_waives(&subject->policy, which))
		finding(findings, VERDICT_FAIL, name, "%s:%u: %s %s, or set waive = %s",
			origin->file, origin->line, subject->header, text, name);
	free(text);
}

static void review_path(struct findings *findings, const struct subject *subject, const char *path,
			bool writable, const struct origin *origin)
{
	const char *secret = find_secret(path, &subject->policy.settings[KEY_HIDE]);

	if (writable && (strstr(path, ".git/") || fnmatch("*.git", path, 0) == 0))
		lapse(findings, subject, LAPSE_SHARE_GIT, origin,
		      xformat("can write %s, whose hooks and settings a person's git would run; "
			      "let the agent commit in a clone of its own",
			      path));
	if (secret)
		lapse(findings, subject, LAPSE_SHARE_SECRET, origin,
		      xformat("shares %s, which exposes %s; share less, hide that", path, secret));
}

static void review_secrets(struct findings *findings, const struct subject *subject)
{
	const struct ceilings *ceilings = &subject->access.ceilings;
	size_t count;
	AUTO_FREE const struct value **shares = policy_shares(&subject->policy, &count);

	for (size_t i = 0; i < count; i++)
		review_path(findings, subject, shares[i]->text, share_is_writable(shares[i]),
			    &shares[i]->origin);
	for (const struct ceiling *each = ceilings->item; each < ceilings->item + ceilings->count;
	     each++)
		if (grant_is_path(&each->grant))
			review_path(findings, subject, each->grant.subject,
				    each->grant.kind == GRANT_WRITE, &each->value->origin);
}

/* Whether any rule allows a host of our own, or else one outside. */
static bool reaches(const struct net_rules *rules, bool inward)
{
	for (const struct net_rule *rule = rules->item; rule && rule < rules->item + rules->count;
	     rule++) {
		const bool own =
			net_rule_is_private(rule) || text_equal(rule->name, HOST_LOOPBACK_NAME);

		if (rule->effect != EFFECT_DENY && rule->effect != EFFECT_DIRECT && own == inward)
			return true;
	}
	return false;
}

/* A public host is both untrusted input and a way out, so with private data it makes all three. */
static void review_exfiltration(struct findings *findings, const struct subject *subject)
{
	static const enum key_id private[] = { KEY_READ, KEY_WRITE, KEY_SECRET };
	const struct policy *policy = &subject->policy;
	const struct ceilings *ceilings = &subject->access.ceilings;
	const char *data = reaches(&subject->access.rules, true) ? "a private host" : NULL;
	bool outside = reaches(&subject->access.rules, false);

	for (size_t i = 0; i < COUNT(private); i++)
		data = policy->settings[private[i]].count ? keys[private[i]].name : data;
	if (policy_number(policy, KEY_FORWARD_AGENT))
		data = keys[KEY_FORWARD_AGENT].name;
	for (const struct ceiling *each = ceilings->item; each < ceilings->item + ceilings->count;
	     each++) {
		if (!each->asks &&
		    (grant_is_path(&each->grant) || reaches(&each->grant.rules, true)))
			data = "may_request with auto";
		outside = outside || (!each->asks && reaches(&each->grant.rules, false));
	}
	if (data && outside)
		lapse(findings, subject, LAPSE_EXFILTRATION, &subject->section->origin,
		      xformat("joins private data (%s) with public hosts, which are untrusted "
			      "input and a way out; put one behind may_request with ask, move it "
			      "to a tool",
			      data));
}

static bool can_write(const struct subject *writer, const char *path)
{
	const struct ceilings *ceilings = &writer->access.ceilings;

	for (size_t i = 0; i < ceilings->count; i++)
		if (ceilings->item[i].grant.kind == GRANT_WRITE &&
		    path_within(path, ceilings->item[i].grant.subject))
			return access_path(&writer->access, path) != REACH_HIDDEN;
	return access_path(&writer->access, path) == REACH_WRITE;
}

static bool states_scope(const struct config *config, const char *name)
{
	size_t count;
	const struct section *sections = config_find(config, SECTION_TOOL, name, &count);

	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < sections[i].count; j++)
			if (sections[i].values[j].key->place != ONLY_TOOL &&
			    sections[i].values[j].key != &keys[KEY_WAIVE])
				return true;
	return false;
}

static void review_tool(struct findings *findings, const struct config *config,
			const struct subject *tool, const struct subject *all, size_t count)
{
	const struct value *program = policy_value(&tool->policy, KEY_EXEC);

	if (!states_scope(config, tool->section->name))
		lapse(findings, tool, LAPSE_TOOL_SCOPE, &tool->section->origin,
		      xstrdup("says nothing of what it may reach; give it a profile or keys such "
			      "as allow and read"));
	for (size_t i = 0; i < count; i++)
		if (all[i].header && can_write(&all[i], program->text))
			lapse(findings, tool, LAPSE_TOOL_WRITABLE, &program->origin,
			      xformat("runs %s, which %s can write; move the program",
				      program->text, all[i].header));
}

static int resolve(const struct config *config, bool on_host, const struct policy *defaults,
		   struct subject *subject, struct error *err)
{
	const enum section_kind kind = subject->section->origin.kind;
	const char *name = subject->section->name;
	AUTO_ACCOUNT struct account account = { 0 };
	AUTO_STRINGS struct strings assumed = { 0 };
	const struct strings *groups = &assumed;

	strings_add(&assumed, AGENT_GROUP);
	if (kind == SECTION_GROUP && !text_equal(name, AGENT_GROUP))
		strings_add(&assumed, name);
	/* On the host itself, an account's groups are known. */
	if (kind == SECTION_ACCOUNT && on_host && account_lookup_agent(name, &account, err) == 0)
		groups = &account.groups;
	if ((kind == SECTION_TOOL
		     ? policy_resolve_tool(config, defaults, name, &subject->policy, err)
	     : kind == SECTION_PROFILE ? policy_resolve_profile(config, name, &subject->policy, err)
				       : policy_resolve(config, kind == SECTION_ACCOUNT ? name : "",
							groups, &subject->policy, err)) < 0)
		return -1;
	return access_open(&subject->access, &subject->policy, kind == SECTION_ACCOUNT ? name : "-",
			   installed_read, err) < 0
		       ? -1
		       : nesting_check(&subject->access, err);
}

void review_strict(const struct config *config, bool on_host, struct findings *findings)
{
	AUTO_FREE struct subject *all = xcalloc(config->count, sizeof(*all));
	AUTO_POLICY struct policy defaults = { 0 };
	struct error err;
	const bool valid = policy_resolve(config, "", &(struct strings){ 0 }, &defaults, &err) == 0;

	for (size_t i = 0, count; valid && i < config->count; i += count) {
		all[i].section = config_find(config, config->sections[i].origin.kind,
					     config->sections[i].name, &count);
		if (all[i].section->origin.file == config->files.item[0] ||
		    all[i].section->origin.kind >= SECTION_CREDENTIAL)
			continue;
		if (resolve(config, on_host, &defaults, &all[i], &err) < 0)
			finding(findings, VERDICT_FAIL, "policy", "%s", err.text);
		else
			all[i].header = origin_header(&all[i].section->origin);
	}
	for (const struct subject *subject = all; subject < all + config->count; subject++) {
		if (!subject->header)
			continue;
		/*
		 * A tool's program is the admin's, and holding a credential with its host is its
		 * purpose.
		 */
		if (subject->policy.of_tool)
			review_tool(findings, config, subject, all, config->count);
		else
			review_exfiltration(findings, subject);
		review_secrets(findings, subject);
		if (policy_number(&subject->policy, KEY_NESTING))
			lapse(findings, subject, LAPSE_NESTING,
			      &policy_value(&subject->policy, KEY_NESTING)->origin,
			      xstrdup("can make namespaces, which gives up Landlock's rules for "
				      "files "
				      "and puts more of the kernel in reach; take nesting out"));
	}
	for (size_t i = 0; i < config->count; i++) {
		access_free(&all[i].access);
		policy_free(&all[i].policy);
		free(all[i].header);
	}
}
