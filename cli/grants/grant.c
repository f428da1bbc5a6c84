#include <stdio.h>
#include <time.h>

#include "cli/common/command.h"
#include "cli/host/agents.h"
#include "cli/host/caller.h"
#include "cli/host/mac.h"
#include "cli/host/reloading.h"
#include "cli/host/rights.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/base/escape.h"
#include "lib/base/json.h"
#include "lib/base/quantity.h"
#include "lib/base/quantity_parse.h"
#include "lib/base/report.h"
#include "lib/base/text.h"
#include "lib/policy/access.h"
#include "lib/policy/grant_parse.h"
#include "lib/policy/nesting.h"
#include "lib/proto/request.h"
#include "lib/store/audit.h"
#include "lib/store/config_files.h"
#include "lib/store/given.h"
#include "lib/store/host_limits.h"
#include "lib/store/share.h"
#include "lib/sys/installed.h"
#include "lib/sys/random.h"

#define USUAL_SECONDS 3600
#define REASON_MAX 200

static int read_time(const struct arguments *arguments, const struct grant *grant,
		     uint64_t *seconds, struct error *err)
{
	const char *time = arguments->option[OPT_FOR], *reason = arguments->option[OPT_REASON];

	*seconds = arguments->option[OPT_ALWAYS] ? UNLIMITED : USUAL_SECONDS;
	if (time && arguments->option[OPT_ALWAYS])
		return fail(err, "--for and --always do not go together");
	if (time && (parse_duration(time, seconds, err) < 0 ||
		     (!*seconds && fail(err, "--for takes a time such as 30m"))))
		return -1;
	if (reason && (strlen(reason) > REASON_MAX || !text_is_printable(reason)))
		return fail(err, "write the reason as one line of at most %d bytes", REASON_MAX);
	if (grant->kind == GRANT_SYSCALL && *seconds != UNLIMITED)
		return fail(err, "a system call is part of a jail from its start, so give it with "
				 "--always; for a time, the agent can request it");
	return 0;
}

/* Fails unless the agent can log in with these entries, and then has the grant. */
static int try_out(const struct config *config, const struct account *account,
		   const json_t *entries, const struct grant *grant, struct error *err)
{
	AUTO_POLICY struct policy policy = { 0 };
	AUTO_ACCESS struct access access = { 0 };
	const bool writing = grant->kind == GRANT_WRITE;
	struct host host;

	AUTO_CLOSE int share =
		grant_is_path(grant) ? share_reach(grant->subject, account->name) : -1;
	host_probe(&host);
	if (policy_resolve(config, account->name, &account->groups, &policy, err) < 0 ||
	    given_apply(config, account->name, entries, &policy, err) < 0 ||
	    access_open(&access, &policy, account->name, installed_read, err) < 0 ||
	    nesting_check(&access, err) < 0 || host_check_policy(&host, &policy, err) < 0 ||
	    (grant_is_path(grant) &&
	     mac_check_share(&host, share, grant->subject, writing, err) < 0))
		return -1;

	const char *veto = access_veto(&access, grant);
	if (veto && veto != keys[KEY_NESTING].name)
		return fail(err, "%s in the policy of %s rules %.300s out", veto, account->name,
			    grant->text);
	if (grant_is_path(grant) &&
	    !rights_suffice(account, grant->subject, grant->subject, writing))
		return fail(
			err,
			"%s may not %s %.300s on the host; first run: setfacl -R -m u:%s:r%sX PATH",
			account->name, writing ? "write" : "read", grant->subject, account->name,
			writing ? "w" : "");
	return 0;
}

/* Giving the same again renews it. */
static int store(const struct config *config, const struct account *account, json_t *entry,
		 const struct grant *grant, struct error *err)
{
	if (given_check(config, account->name, entry, err) < 0)
		return -1;

	AUTO_CLOSE int lock = given_lock(err);
	AUTO_JSON json_t *entries = lock < 0 ? NULL : given_read(account->name, err);
	if (!entries)
		return -1;
	json_array_append(entries, entry);
	if (try_out(config, account, entries, grant, err) < 0)
		return -1;
	for (size_t i = json_array_size(entries) - 1; i--;) {
		const json_t *other = json_array_get(entries, i);

		if (given_has_expired(other) ||
		    (text_equal(json_get_text(other, "grant"), grant->text) &&
		     text_equal(json_get_text(other, "by"), caller_name())))
			given_end(account->name, entries, i,
				  given_has_expired(other) ? "expired" : "renewed");
	}
	if (json_array_size(entries) > GIVEN_MAX)
		return fail(err, "%s has been given %d grants already; revoke one", account->name,
			    GIVEN_MAX);
	return given_write(account->name, entries, err);
}

static int give(const struct arguments *arguments, struct error *err)
{
	const char *name = arguments->operands[0], *reason = arguments->option[OPT_REASON];
	AUTO_ACCOUNT struct account account = { 0 };
	AUTO_CONFIG struct config config = { 0 };
	AUTO_GRANT struct grant grant = { 0 };
	AUTO_FREE char *id = random_hex(ID_LENGTH);
	struct account_record record;
	uint64_t seconds;

	if (agent_find(name, &record, err) < 0 || account_lookup_agent(name, &account, err) < 0 ||
	    config_load(&config, err) < 0 || (!id && fail_errno(err, "draw an id")))
		return -1;
	if (grant_parse(arguments->operands[1], &grant, err) < 0 ||
	    grant_expand(&grant, installed_read, err) < 0 ||
	    read_time(arguments, &grant, &seconds, err) < 0)
		return usage_error(arguments->command, err->text);

	AUTO_JSON json_t *entry = json_pack(
		"{ss ss so sb ss so}", "id", id, "grant", grant.text, "by",
		json_string(caller_name()), "owner", caller_owner() != NULL, "reason",
		reason ? reason : "", "until",
		json_quantity(seconds == UNLIMITED ? seconds : (uint64_t)time(NULL) + seconds));
	if (!entry)
		return fail(err, "the caller's name is not text");
	if (audit_check(IN_FILE_OR_JOURNAL, err) < 0 ||
	    store(&config, &account, entry, &grant, err) < 0)
		return -1;
	audit("grant", name, NULL,
	      conceal_fields(json_pack("{ss so so so so}", "id", id, "grant", json_text(grant.text),
				       "seconds", json_quantity(seconds), "reason",
				       json_text(reason ? reason : ""), "approver",
				       json_text(caller_name()))),
	      NULL);

	AUTO_FREE char *time = format_duration(seconds);
	printf("Gave %s %s %s%s, as %s\n", name, grant.text,
	       seconds == UNLIMITED ? "until it is revoked" : "for ",
	       seconds == UNLIMITED ? "" : time, id);
	return jails_reload(name, false, err) < 0 ? -1 : EXIT_YES;
}

const struct command_spec grant_command = {
	.name = "grant",
	.synopsis = "NAME GRANT [--for TIME | --always] [--reason TEXT]",
	.summary = "Give an agent a path, a host or a higher limit",
	.help = "GRANT is read:PATH, write:PATH, net:NAME:PORT, syscall:NAME, or a limit such as\n"
		"memory:8G. It holds in all of the agent's jails, also later ones. An owner can "
		"give what\n"
		"may_give covers, and only paths that she can reach herself.\n\n"
		"  --for     How long it lasts (1h).\n"
		"  --always  Until \"agentjail revoke\".\n"
		"  --reason  For the log.\n",
	.options = TAKES(OPT_FOR) | TAKES(OPT_ALWAYS) | TAKES(OPT_REASON),
	.least = 2,
	.most = 2,
	.needs_root = true,
	.logged = true,
	.run = give,
};
