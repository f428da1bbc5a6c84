#include "lib/policy/why.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/path.h"
#include "lib/base/path_parse.h"
#include "lib/base/text.h"
#include "lib/policy/grant_parse.h"
#include "lib/policy/net_judge.h"
#include "lib/policy/net_rule_parse.h"

#define FOR_GIT                                                                                    \
	"it is another's git directory, or named by its settings, and a person's git would run "   \
	"what you put there; commit in a clone of your own, or an admin can name that .git in "    \
	"write"

/* The reasons for which no grant and no single setting is the remedy. */
static const struct {
	const char *reason, *explanation;
} explanations[] = {
	{ "denied", "deny covers it" },
	{ "private_address", "it leads to a private address, which only allow_private opens" },
	{ "own_address",
	  "it leads to this host, of which only allow = " HOST_LOOPBACK_NAME ":PORT opens a port" },
	{ "metadata_address", "it leads to a cloud's metadata service, which no setting opens" },
	{ "reserved_address", "it leads to a reserved address, which no setting opens" },
	{ "not_tcp", "only TCP leaves a jail" },
	{ "bad_name", "that is not a host's name" },
	{ "no_server_name",
	  "on this port, a connection must begin with a TLS hello that names the host" },
	{ "bad_hello", "the TLS hello is malformed" },
	{ "max_connections", "as many connections are open as max_connections allows" },
	{ "max_names", "too many names have been looked up in the last ten minutes" },
	{ "deny_syscalls", "deny_syscalls covers it" },
	{ "forbidden", "no setting allows this system call" },
	{ "hide", "hide covers it" },
	{ "git", FOR_GIT },
	{ "deny", "deny covers it" },
	{ "anonymous_exec", "under watch = yes, a program must be a file with a name" },
	{ "not_requestable", "may_request does not cover it" },
	{ "not_a_tool", "tools does not name it" },
	{ "arguments", "the tool's args do not permit that" },
};

static json_t *answer(bool allowed, const char *explanation)
{
	return json_pack("{sb so}", "allowed", allowed, "explanation", json_text(explanation));
}

/* Refuses, and names what would give `wanted`, a GRANT, if anything would. */
static json_t *lacking(const struct access *access, const char *wanted, const char *explanation)
{
	AUTO_GRANT struct grant grant = { 0 };
	json_t *refusal = answer(false, explanation);
	struct error ignored;
	bool asks;

	if (grant_parse(wanted, &grant, &ignored) < 0 || access_veto(access, &grant))
		return refusal;

	AUTO_FREE char *setting = xformat(strpbrk(grant.subject, " ,") ? "%s = \"%s\"" : "%s = %s",
					  keys[grant.limit].name, grant.subject);
	json_object_set_new(refusal, "setting", json_text(setting));
	if (ceilings_judge(&access->ceilings, &grant, &asks))
		json_object_update_new(refusal,
				       json_pack("{so sb}", "request", json_text(grant.text),
						 "needs_approval", asks));
	return refusal;
}

/* A lookup has no port. Take one that could be asked for, or else that of HTTPS. */
static uint16_t likely_port(const struct access *access, const char *name)
{
	uint16_t port = 0;

	for (size_t i = 0; i < access->ceilings.count; i++) {
		const struct net_rules *rules = &access->ceilings.item[i].grant.rules;
		struct port_range ports;

		if (net_judge_name(rules, name, 443) == NET_ALLOWED)
			return 443;
		if (!port && net_name_ports(rules, name, &ports, 1))
			port = ports.first;
	}
	return port ? port : 443;
}

static json_t *explain_limit(const struct access *access, const char *name)
{
	struct error ignored;
	const struct key *key = key_find(name, &ignored);
	const struct grant *most = NULL;

	if (!key || !key->type->format)
		return answer(false, text_equal(name, "host_disk")
					     ? "the host's disk is nearly full; delete files"
					     : "the host itself ran out");

	const enum key_id id = (enum key_id)(key - keys);
	AUTO_FREE char *limit = key->type->format(access_limit(access, id));
	AUTO_FREE char *explanation = key->place == ONLY_DEFAULTS
					      ? xformat("all agents together have reached %s", name)
					      : xformat("the limit is %s = %s", name, limit);
	for (size_t i = 0; i < access->ceilings.count; i++) {
		const struct grant *each = &access->ceilings.item[i].grant;

		if (each->kind == GRANT_LIMIT && each->limit == id &&
		    each->number > (most ? most->number : access_limit(access, id)))
			most = each;
	}
	return most ? lacking(access, most->text, explanation) : answer(false, explanation);
}

json_t *why_denied(const struct access *access, const char *kind, const char *what,
		   const char *reason)
{
	AUTO_FREE char *wanted = xformat("%s:%s", kind, what);
	AUTO_FREE char *listed = xformat("it is not on the %s list of system calls",
					 policy_value(access->policy, KEY_SYSCALLS)->text);

	if (text_equal(kind, "limit"))
		return explain_limit(access, what);
	for (size_t i = 0; i < COUNT(explanations); i++)
		if (text_equal(reason, explanations[i].reason))
			return answer(false, explanations[i].explanation);
	if (text_equal(kind, "syscall"))
		return lacking(access, wanted, listed);
	if (!strchr(what, ':'))
		xappend(&wanted, ":%u", likely_port(access, what));
	return lacking(access, wanted,
		       text_equal(reason, "server_name")
			       ? "allow does not cover this server name of a TLS hello"
			       : "allow does not cover it");
}

const char *why_call_reason(enum call_verdict verdict)
{
	if (verdict == CALL_UNLISTED)
		return "not_allowed";
	return verdict == CALL_DENIED ? "deny_syscalls" : "forbidden";
}

static json_t *answer_path(const struct access *access, bool writing, const char *text,
			   struct error *err)
{
	AUTO_FREE char *path = path_normalise(text, err);

	if (!path)
		return NULL;

	AUTO_FREE char *wanted = xformat("%s:%s", writing ? "write" : "read", path);
	const bool root = policy_is_root(access->policy);
	const bool kernel = path_within(path, "/proc") || path_within(path, "/sys") ||
			    path_within(path, RUN_DIR);

	switch (access_path(access, path)) {
	case REACH_HIDDEN:
		return answer(false, "hide covers it");
	case REACH_WRITE:
		return answer(true, "it is shared for writing");
	case REACH_GIT:
		return writing ? answer(false, FOR_GIT) : answer(true, "it is shared for reading");
	case REACH_OWN:
		return answer(true, "it is the jail's own");
	case REACH_READ:
		return writing ? lacking(access, wanted, "it is shared only for reading")
			       : answer(true, "it is shared for reading");
	case REACH_SYSTEM:
		if (writing && !path_within(path, "/dev") && (!root || kernel))
			return lacking(access, wanted, "the system is read-only");
		return answer(true, "it is part of the jail's system");
	default:
		return lacking(access, wanted, "it is not shared with this jail");
	}
}

static json_t *answer_net(const struct access *access, const char *text, struct error *err)
{
	struct net_rule target;

	if (net_target_parse(text, &target, err) < 0)
		return NULL;

	AUTO_FREE char *what = net_rule_format(&target);
	const struct net_rules firm = access_firm_rules(access);
	const enum net_verdict verdict = net_judge_target(&access->rules, &target);
	if (text_equal(target.name, "localhost") || text_equal(target.name, JAIL_HOSTNAME) ||
	    (!target.name[0] && address_range(&target.prefix.address)->class == ADDRESS_LOOPBACK))
		return answer(true, "it is the jail's own loopback");
	if (verdict != NET_ALLOWED)
		return why_denied(access, "net", what, net_verdict_name(verdict));
	if (net_judge_target(&firm, &target) != NET_ALLOWED)
		return answer(true, "mode = learn lets it through, unless it leads inward");
	return answer(true, text_equal(target.name, HOST_LOOPBACK_NAME)
				    ? "allow or a grant covers it"
				    : "allow or a grant covers it, unless it leads inward");
}

static json_t *answer_call(const struct access *access, const char *name, struct error *err)
{
	static const char *const allowed[] = {
		[CALL_LISTED] = "it is on the jail's list",
		[CALL_GRANTED] = "a grant covers it",
		[CALL_LEARNED] = "mode = learn lets it through",
	};

	if (syscall_check_name(name, err) < 0)
		return NULL;
	if (syscall_number(name) < 0)
		return answer(false, "this architecture has no such call");
	if (text_equal(name, "execve") &&
	    policy_number(access->policy, KEY_SYSCALLS) == SYSCALLS_SINGLE)
		return answer(false, "syscalls = single runs one program for each command");

	const enum call_verdict verdict = access_call(access, syscall_number(name));
	return verdict <= CALL_LEARNED
		       ? answer(true, allowed[verdict])
		       : why_denied(access, "syscall", name, why_call_reason(verdict));
}

json_t *why_answer(const struct access *access, const char *question, struct error *err)
{
	const char *rest;

	if ((rest = text_after(question, "read:")) || (rest = text_after(question, "write:")))
		return answer_path(access, question[0] == 'w', rest, err);
	if ((rest = text_after(question, "net:")))
		return answer_net(access, rest, err);
	if ((rest = text_after(question, "syscall:")))
		return answer_call(access, rest, err);
	fail(err, "ask about read:PATH, write:PATH, net:NAME:PORT or syscall:NAME");
	return NULL;
}
