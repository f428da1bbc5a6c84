#include "lib/policy/why.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/path.h"
#include "lib/base/path_parse.h"
#include "lib/base/text.h"
#include "lib/policy/grant_parse.h"
#include "lib/policy/nesting.h"
#include "lib/policy/net_judge.h"
#include "lib/policy/net_rule_parse.h"
#include "lib/policy/syscalls.h"
#include "lib/policy/why_line.h"

#define HTTPS_PORT 443
#define NOT_COVERED "allow does not cover it"
#define FOR_GIT                                                                                    \
	"it is another's git directory, or named by its settings, and a person's git would run "   \
	"what you put there; commit in a clone of your own, or an admin can name that .git in "    \
	"write"

#define NO_NAMESPACE "this jail cannot make namespaces or mounts, so switch an inner sandbox off"
#define FEW_SOCKETS "a jail has only Unix, TCP and UDP sockets, so no ping or packet capture"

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
	{ "jail_address", "that address exists only in the jail; connect to a host by its name" },
	{ "nesting",
	  "with nesting or gVisor no path can be granted, since it could not be taken back; "
	  "an admin can share it" },
	{ "socket_family", FEW_SOCKETS },
	{ "bad_name", "that is not a host's name" },
	{ "no_server_name",
	  "on this port, a connection must begin with a TLS hello that names the host" },
	{ "credential_name", "a host with a credential takes only TLS, with the same name in the "
			     "hello as was dialled" },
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

	if (grant_parse(wanted, &grant, &ignored) < 0 ||
	    grant_expand(&grant, access->shipped, &ignored) < 0)
		return refusal;

	const char *veto = access_veto(access, &grant);
	if (veto && veto != keys[KEY_NESTING].name)
		return refusal;

	AUTO_FREE char *setting = xformat(strpbrk(grant.subject, " ,") ? "%s = \"%s\"" : "%s = %s",
					  keys[grant.limit].name, grant.subject);
	if (veto && grant.kind == GRANT_WRITE && !policy_waives(access->policy, LAPSE_NESTED_WRITE))
		xappend(&setting, " and waive = nested-write");
	json_object_set_new(refusal, "setting", json_text(setting));
	if (!veto && ceilings_judge(&access->ceilings, &grant, &asks))
		json_object_update_new(refusal,
				       json_pack("{so sb}", "request", json_text(grant.text),
						 "needs_approval", asks));
	return refusal;
}

/* The port of a name that could be asked for, or 0. */
static uint16_t requestable_port(const struct access *access, const char *name)
{
	uint16_t port = 0;

	for (size_t i = 0; i < access->ceilings.count; i++) {
		const struct net_rules *rules = &access->ceilings.item[i].grant.rules;
		struct port_range ports;

		if (net_judge_name(rules, name, HTTPS_PORT) == NET_ALLOWED)
			return HTTPS_PORT;
		if (!port && net_name_ports(rules, name, &ports, 1))
			port = ports.first;
	}
	return port;
}

/* "net:@PRESET" for the first preset that has the name, or NULL. Allocated. */
static char *find_preset(const struct access *access, const char *name)
{
	AUTO_FREE char *listing = access->shipped("presets/");
	AUTO_STRINGS struct strings files = { 0 };

	text_split(listing ? listing : "", "\n", &files);
	for (size_t i = 0; i < files.count; i++) {
		AUTO_FREE char *wanted =
			xformat("net:@%.*s", (int)strcspn(files.item[i], "."), files.item[i]);
		AUTO_GRANT struct grant grant = { 0 };
		struct error ignored;

		if (grant_parse(wanted, &grant, &ignored) == 0 &&
		    grant_expand(&grant, access->shipped, &ignored) == 0 &&
		    net_judge_name(&grant.rules, name, SOME_PORT) == NET_ALLOWED)
			return xstrdup(wanted);
	}
	return NULL;
}

/* A lookup has no port. A preset has the right ones, and the hosts that its tool asks next. */
static json_t *explain_lookup(const struct access *access, const char *name)
{
	const uint16_t port = requestable_port(access, name);
	AUTO_FREE char *preset = find_preset(access, name);
	AUTO_FREE char *wanted = xformat("net:%s:%u", name, port ? port : HTTPS_PORT);
	AUTO_JSON json_t *whole = preset ? lacking(access, preset, NOT_COVERED) : NULL;

	if (whole && (!port || json_object_get(whole, "request")))
		return json_incref(whole);
	return lacking(access, wanted,
		       port ? NOT_COVERED : NOT_COVERED " (443 is a guess at the port)");
}

static json_t *lacking_setting(const char *setting, const char *explanation)
{
	json_t *refusal = answer(false, explanation);

	json_object_set_new(refusal, "setting", json_string(setting));
	return refusal;
}

static json_t *lacking_root(const struct access *access, const char *explanation)
{
	const struct policy *policy = access->policy;

	return policy_uses_gvisor(policy) || (policy_nests(policy) && access->hidden.count)
		       ? answer(false, explanation)
		       : lacking_setting("user = sudo", explanation);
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
	AUTO_FREE char *explanation =
		key->place == ONLY_DEFAULTS
			? xformat("all agents %stogether have reached %s",
				  text_after(name, "owner") ? "of its owner " : "", name)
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
	struct error unfit;

	if (text_equal(kind, "limit"))
		return explain_limit(access, what);
	if (text_equal(reason, "namespace") ||
	    (text_equal(reason, "forbidden") && nesting_has_call(what)))
		return nesting_check_anyway(access, &unfit) == 0
			       ? lacking_setting("nesting = yes", NO_NAMESPACE)
			       : answer(false, NO_NAMESPACE);
	for (size_t i = 0; i < COUNT(explanations); i++)
		if (text_equal(reason, explanations[i].reason))
			return answer(false, explanations[i].explanation);
	if (text_equal(kind, "syscall"))
		return lacking(access, wanted, listed);
	if (text_equal(kind, "credential"))
		return answer(false, "the credential proxy has refused it");
	if (text_equal(kind, "user"))
		return lacking_root(access, "nothing in this jail can become root");
	if (!strchr(what, ':'))
		return explain_lookup(access, what);
	return lacking(access, wanted,
		       text_equal(reason, "server_name")
			       ? "allow does not cover this server name of a TLS hello"
			       : NOT_COVERED);
}

char *why_loopback(const struct access *access, uint16_t port)
{
	AUTO_FREE char *wanted = xformat("net:" HOST_LOOPBACK_NAME ":%u", port);
	AUTO_FREE char *explanation =
		xformat("nothing in this jail listens on localhost:%u; a service of the host would "
			"be at " HOST_LOOPBACK_NAME ":%u",
			port, port);
	AUTO_JSON json_t *advice =
		net_judge_name(&access->rules, HOST_LOOPBACK_NAME, port) == NET_ALLOWED
			? answer(false, explanation)
			: lacking(access, wanted, explanation);

	return why_line(advice);
}

const char *why_call_reason(enum call_verdict verdict)
{
	if (verdict == CALL_UNLISTED)
		return "not_allowed";
	return verdict == CALL_DENIED ? "deny_syscalls" : "forbidden";
}

static bool is_share(const struct policy *policy, const char *path)
{
	size_t count;
	AUTO_FREE const struct value **shares = policy_shares(policy, &count);

	for (size_t i = 0; i < count; i++)
		if (text_equal(shares[i]->text, path))
			return true;
	return false;
}

/*
 * What is to be written may not exist yet, and then cannot be shared. Most programs also save a
 * file by renaming another beside it. So the advice is for its directory, unless it is a directory
 * itself.
 */
static json_t *lacking_write(const struct access *access, const char *path, bool is_directory,
			     const char *explanation)
{
	AUTO_FREE char *dir = xstrdup(path);
	AUTO_FREE char *wanted = xformat("write:%s", path);
	AUTO_JSON json_t *exact = lacking(access, wanted, explanation);

	if (is_directory || !path_up(dir) || !strchr(dir + 1, '/') ||
	    is_share(access->policy, path))
		return json_incref(exact);

	AUTO_FREE char *wider = xformat("write:%s", dir);
	AUTO_JSON json_t *around = lacking(access, wider, explanation);
	if (json_object_get(exact, "request"))
		return json_incref(json_equal(json_object_get(exact, "needs_approval"),
					      json_object_get(around, "needs_approval"))
					   ? around
					   : exact);

	/* Of a path that the jail cannot see, only the name suggests what it is. */
	const bool is_file =
		access_path(access, dir) == REACH_READ || strchr(strrchr(path, '/'), '.');
	return json_incref(is_file && json_object_get(around, "setting") ? around : exact);
}

static json_t *answer_system(const struct access *access, const char *path, bool is_directory)
{
	const uint64_t user = policy_number(access->policy, KEY_USER);

	if (path_within(path, "/proc") || path_within(path, "/sys") || path_within(path, RUN_DIR))
		return answer(false, "the system is read-only there");
	if (user != USER_SELF)
		return answer(true,
			      user == USER_SUDO
				      ? "it is part of the jail's system, which sudo can write"
				      : "it is part of the jail's system");

	AUTO_JSON json_t *shared =
		lacking_write(access, path, is_directory, "the system is read-only");
	return json_object_get(shared, "request") ? json_incref(shared)
						  : lacking_root(access, "the system is read-only");
}

/* A slash at the end says that it is a directory. */
static json_t *answer_path(const struct access *access, bool writing, const char *text,
			   struct error *err)
{
	AUTO_FREE char *path = path_normalise(text, err);

	if (!path)
		return NULL;

	AUTO_FREE char *wanted = xformat("read:%s", path);
	const bool is_directory = text[strlen(text) - 1] == '/';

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
		return writing ? lacking_write(access, path, is_directory,
					       "it is shared only for reading")
			       : answer(true, "it is shared for reading");
	case REACH_SYSTEM:
		if (writing && !path_within(path, "/dev"))
			return answer_system(access, path, is_directory);
		return answer(true, "it is part of the jail's system");
	default:
		return writing ? lacking_write(access, path, is_directory,
					       "it is not shared with this jail")
			       : lacking(access, wanted, "it is not shared with this jail");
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
	static const char *const guarded[][2] = {
		{ "unshare", NO_NAMESPACE },	     { "clone", NO_NAMESPACE },
		{ "socket", FEW_SOCKETS },	     { "socketpair", "only for Unix sockets" },
		{ "seccomp", "not for a listener" }, { "ioctl", "not for typing into a terminal" },
	};
	static const char *const allowed[] = {
		[CALL_LISTED] = "it is on the jail's list",
		[CALL_GRANTED] = "a grant covers it",
		[CALL_LEARNED] = "mode = learn lets it through",
	};

	if (syscall_check_name(name, err) < 0)
		return NULL;
	if (policy_uses_gvisor(access->policy))
		return answer(true,
			      "gVisor's kernel takes all calls, and fails those that it lacks");
	if (syscall_number(name) < 0)
		return answer(false, "this architecture has no such call");
	if (text_equal(name, "execve") &&
	    policy_number(access->policy, KEY_SYSCALLS) == SYSCALLS_SINGLE)
		return answer(false, "syscalls = single runs one program for each command");

	const enum call_verdict verdict = access_call(access, syscall_number(name));
	if (verdict > CALL_LEARNED)
		return why_denied(access, "syscall", name, why_call_reason(verdict));

	AUTO_FREE char *explanation = xstrdup(allowed[verdict]);
	for (size_t i = 0; i < COUNT(guarded); i++)
		if (text_equal(name, guarded[i][0]) && !(i < 2 && policy_nests(access->policy)))
			xappend(&explanation, ", but %s", guarded[i][1]);
	return answer(true, explanation);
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
