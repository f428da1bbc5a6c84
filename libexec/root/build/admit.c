#include "libexec/root/build/admit.h"

#include <inttypes.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/policy/login_key.h"
#include "lib/policy/nesting.h"
#include "lib/policy/policy_json.h"
#include "lib/proto/message.h"
#include "lib/store/audit.h"
#include "lib/store/audit_budget.h"
#include "lib/store/fingerprint.h"
#include "lib/store/hidden.h"
#include "lib/store/holds.h"
#include "lib/store/host_limits.h"
#include "lib/store/owner.h"
#include "lib/store/registry_sweep.h"
#include "lib/store/reload.h"
#include "lib/store/stopped.h"
#include "lib/sys/file.h"
#include "lib/sys/freezer.h"
#include "lib/sys/installed.h"
#include "lib/sys/presence.h"
#include "lib/sys/process.h"
#include "lib/sys/random.h"
#include "lib/sys/timestamp.h"
#include "libexec/root/build/host_session.h"
#include "libexec/root/build/tool_jail.h"

/* A jail may end between being found and being joined, so we try a few times. */
#define JOIN_TRIES 16
#define LOGIN_WAIT_MS 20000
#define PLACE_WAIT_MS 40000
#define PLACE_CHECK_US 100000

/* What the account's live jails mean for this login. */
struct survey {
	uint64_t live;	   /* that count towards max_jails */
	uint64_t unproven; /* of those, the ones that no login has entered yet */
	bool outdated;	   /* one has yet to take the policy that we have read */
	json_t *chosen;	   /* the record of the one to join */
	const struct jail_entry *entry;
};

/* The probe of `verify` must not share a jail with the agent, which could fake its answer. */
static bool is_verify(const struct jail *jail)
{
	return text_equal(jail->login.service, PAM_RUN_SERVICE) &&
	       text_equal(jail->login.source, VERIFY_SOURCE);
}

/* The jail that `run --jail` names, or NULL. */
static const char *named_jail(const struct jail *jail)
{
	return text_equal(jail->login.service, PAM_RUN_SERVICE)
		       ? text_after(jail->login.source, JAIL_SOURCE)
		       : NULL;
}

static int name_jail(struct jail *jail, struct error *err)
{
	AUTO_FREE char *id = random_hex(JAIL_ID_LENGTH);

	if (!id)
		return fail_errno(err, "draw the jail's id");
	text_copy(jail->entry.id, sizeof(jail->entry.id), id);
	text_copy(jail->entry.account, sizeof(jail->entry.account), jail->account.name);
	return 0;
}

/* A jail that other logins may join has a "scope_key". A login joins if it has the same key. */
static int make_record(struct jail *jail, struct error *err)
{
	const uint64_t scope = jail_setting(jail, KEY_SCOPE);
	AUTO_LOGIN_KEY struct login_key who = { 0 };

	if (scope == SCOPE_KEY && login_key_parse(jail->login.key, &who, err) < 0)
		return -1;
	jail->listing = jail_describe(jail);
	json_object_update_new(jail->listing,
			       policy_marks(&jail->config, &jail->access, &jail->account));
	return json_object_update_new(jail->listing,
				      json_pack("{so so so si s[] ss*}", "started", json_time(),
						"source", json_text(jail->login.source), "scope",
						setting_json(&jail->policy, KEY_SCOPE),
						"connections", 1, "keys", "scope_key",
						is_verify(jail)		 ? NULL
						: scope == SCOPE_ACCOUNT ? ""
									 : who.identity));
}

static void consider(const struct jail *jail, const struct jail_entry *other, json_t *record,
		     struct survey *survey)
{
	AUTO_JSON json_t *conflicts = marks_conflicts(record, jail->listing);
	const bool stale = json_array_size(conflicts) && !json_object_get(record, "tool");
	const bool suits =
		named_jail(jail)
			? text_equal(named_jail(jail), other->id) &&
				  !json_object_get(record, "tool")
			: !stale && json_equal(json_object_get(record, "scope_key"),
					       json_object_get(jail->listing, "scope_key"));

	survey->outdated = survey->outdated || marks_need_reload(record, jail->listing);
	/* Two can suit after the admin has taken a change back. The newer has the latest work. */
	if (suits && strcmp(json_get_text(record, "started"),
			    json_get_text(survey->chosen, "started")) > 0) {
		json_decref(survey->chosen);
		survey->chosen = json_incref(record);
		survey->entry = other;
	}
	/* A stale jail that only lingers does not count, since no login could end it. */
	if (suits || (stale && !json_get_quantity(record, "connections")))
		return;
	survey->live++;
	survey->unproven += !json_object_get(record, "warden") && !json_object_get(record, "tool");
}

static int survey_jails(const struct jail *jail, const struct registry *registry,
			struct survey *survey, struct error *err)
{
	for (const struct jail_entry *other = registry->jails;
	     other < registry->jails + registry->count; other++) {
		struct error ignored;

		if (!text_equal(other->account, jail->entry.account))
			continue;

		const int frozen = cgroup_frozen(other->account, other->id);
		if (frozen < 0)
			return fail_errno(err, "see whether jail %s is frozen", other->id);
		/* Otherwise a frozen agent would only have to log in again. */
		if (frozen)
			return fail(err,
				    "%s has a frozen jail; an admin can run: agentjail thaw %s",
				    other->account, other->account);

		/* A jail that is ending does not count: its last snapshot may take long. */
		AUTO_JSON json_t *record = other->ending ? NULL : registry_read(other, &ignored);
		if (record)
			consider(jail, other, record, survey);
		survey->live += !record && !other->ending;
	}
	if (!json_object_get(jail->listing, "scope_key"))
		return 0;
	return registry_check_connections(&jail->entry, 0, jail_setting(jail, KEY_MAX_JAILS), err);
}

static int check_set_up(struct error *err)
{
	const int undone = file_look(UNDONE_FILE, err);

	if (undone > 0)
		return fail(err, "agentjail is not set up on this host; an admin can run "
				 "\"agentjail setup\"");
	return undone;
}

/* While an account has a jail, its cgroups stay under the owner that it had. */
static int place_account(const struct jail *jail, struct error *err)
{
	AUTO_REGISTRY struct registry others = REGISTRY_INIT;

	if (registry_list(jail->entry.account, &others, err) < 0)
		return -1;
	if (!others.count &&
	    cgroup_place(jail->entry.account, policy_name(&jail->policy, KEY_OWNER)) < 0)
		return fail_errno(err, "note the owner in %s", PLACES_DIR);
	return 0;
}

static int register_jail(struct jail *jail, struct error *err)
{
	if (place_account(jail, err) < 0)
		return -1;
	jail->fds[FD_REGISTRATION] = registry_add(&jail->entry, jail->listing, err);
	/* Listen before unlocking, so that logins wait for a jail that is being built. */
	if (jail->fds[FD_REGISTRATION] < 0)
		return -1;
	if ((jail->fds[FD_CONTROL] = registry_listen(&jail->entry)) < 0)
		return fail_errno(err, "listen in %s", JAILS_DIR);
	return jail->host.systemd ? 0 : cgroups_make(&jail->cgroups, err);
}

enum step { STEP_NEW, STEP_JOIN, STEP_LATER, STEP_RELOAD, STEP_WAIT };

/* Registers a new jail, or sets *control for STEP_JOIN. Fills in `err` for STEP_WAIT too. */
static int choose_step(struct jail *jail, bool may_reload, int *control, struct error *err)
{
	AUTO_REGISTRY struct registry registry = REGISTRY_INIT;
	const uint64_t most = jail_setting(jail, KEY_MAX_JAILS);
	const uint64_t scope = jail_setting(jail, KEY_SCOPE);
	struct survey survey = { 0 };

	if (registry_open(&registry, err) < 0)
		return -1;

	/* Under the lock, so that `setup --undo` and `remove` either stop this jail or find it. */
	const bool refused = check_set_up(err) < 0 ||
			     account_check_held(jail->entry.account, err) < 0 ||
			     account_check(&jail->account, &jail->record, err) < 0 ||
			     survey_jails(jail, &registry, &survey, err) < 0 ||
			     registry_check_stopped(jail->entry.account, err) < 0;
	json_decref(survey.chosen);
	if (refused)
		return -1;
	if (survey.outdated && may_reload)
		return STEP_RELOAD;
	/* sshd names the key only when it opens the session. */
	if (scope == SCOPE_KEY && !jail->login.authenticated && !named_jail(jail))
		return STEP_LATER;
	if (survey.entry && (*control = registry_connect(survey.entry)) >= 0)
		return STEP_JOIN;
	/* A jail whose control socket is shut is ending. */
	if (survey.entry && errno != ECONNREFUSED)
		return fail_errno(err, "reach the monitor of jail %s", survey.entry->id);
	if (named_jail(jail))
		return fail(err, "%s has no live jail %.60s", jail->entry.account,
			    named_jail(jail));
	/* Beside a shared jail, `verify` needs a place of its own. */
	if (survey.live < most || (is_verify(jail) && scope != SCOPE_CONNECTION))
		return register_jail(jail, err) < 0 ? -1 : STEP_NEW;
	fail(err, "%s is at its limit of live jails (max_jails = %" PRIu64 ")", jail->entry.account,
	     most);
	/* sshd notices that a client has given up only once its jail is built. That jail then ends.
	 */
	return survey.unproven ? STEP_WAIT : -1;
}

/* Returns 1 once that jail has taken the login over, or 0 if it ended first. */
static int hand_over(int control, const struct login *login, struct error *err)
{
	struct message message = { .type = MSG_JOIN, .login = *login, .fds = { PARENT_FD } };

	if (message_send(control, &message) < 0 && errno != EPIPE)
		return fail_errno(err, "write to the live jail's monitor");
	return message_expect(control, MSG_OK, "the live jail's monitor", -1, &message, err) == 0;
}

static int find_place(struct jail *jail, struct error *err)
{
	const uint64_t deadline = clock_ms() + PLACE_WAIT_MS;
	bool may_reload = !jail_tool(jail);

	for (int joins = 0; joins < JOIN_TRIES;) {
		AUTO_CLOSE int control = -1;
		const int step = choose_step(jail, may_reload, &control, err);

		if (step < 0 || (step == STEP_WAIT && clock_ms() > deadline))
			return -1;
		if (step == STEP_NEW || step == STEP_LATER)
			return step == STEP_NEW ? ADMIT_NEW : ADMIT_LATER;
		if (step == STEP_WAIT)
			usleep(PLACE_CHECK_US);
		if (step == STEP_RELOAD && reload_account(jail->account.name, false, err) < 0)
			return -1;
		may_reload = may_reload && step != STEP_RELOAD;
		if (step != STEP_JOIN)
			continue;

		const int joined = hand_over(control, &jail->login, err);
		if (joined)
			return joined < 0 ? -1 : ADMIT_JOINED;
		joins++;
	}
	return fail_within(err, "join the live jail");
}

/*
 * Collects the users and groups that the ACL at the top of a writable share names. Large ids, such
 * as a directory server's, need an entry of their own in the id map.
 */
static void name_people(struct jail *jail, const char *path)
{
	static const char *const kinds[] = { "system.posix_acl_access",
					     "system.posix_acl_default" };
	struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[64];
	} acl;

	for (size_t i = 0; i < COUNT(kinds); i++) {
		const ssize_t size = lgetxattr(path, kinds[i], &acl, sizeof(acl));

		for (size_t j = 0; size > 0 && j < (size_t)size / sizeof(acl.entries[0]); j++)
			if (acl.entries[j].e_tag & (ACL_USER | ACL_GROUP))
				idmap_name(acl.entries[j].e_tag == ACL_USER ? &jail->uids
									    : &jail->gids,
					   acl.entries[j].e_id);
	}
}

static void choose_ids(struct jail *jail)
{
	const struct account *account = &jail->account;
	const struct setting *write = &jail->policy.settings[KEY_WRITE];

	jail->uids =
		(struct id_set){ jail->record.base, &account->uid, 1, policy_is_root(&jail->policy),
				 .shows_others = !policy_capabilities(&jail->policy) };
	jail->gids = jail->uids;
	jail->gids.ids = account->gids;
	jail->gids.count = account->groups.count;
	for (size_t i = 0; i < write->count; i++)
		name_people(jail, write->values[i]->text);
}

/* A login is slowed while its account's logins have spent their share of the log. */
static int await_budget(const char *account, struct error *err)
{
	const uint64_t deadline = clock_ms() + LOGIN_WAIT_MS;

	for (uint64_t ms; (ms = budget_wait_ms(account, "login"));) {
		if (clock_ms() + ms > deadline)
			return fail(err,
				    "%s logs in faster than the audit log keeps up; keep a "
				    "connection open, or wait",
				    account);
		usleep((useconds_t)(ms * 1000));
	}
	return 0;
}

int jail_admit(struct jail *jail, struct error *err)
{
	const struct account *account = &jail->account;

	host_probe(&jail->host);
	if (owner_check_standing(&jail->config, &jail->policy, account->name, err) < 0 ||
	    access_open(&jail->access, &jail->policy, account->name, installed_read, err) < 0 ||
	    nesting_check(&jail->access, err) < 0 ||
	    hidden_add_aliases(&jail->access, account->name, err) < 0 ||
	    await_budget(account->name, err) < 0 ||
	    host_check_policy(&jail->host, &jail->policy, err) < 0 ||
	    audit_check(IN_FILE_OR_JOURNAL, err) < 0 ||
	    host_session_prepare(&jail->login, err) < 0 || name_jail(jail, err) < 0 ||
	    make_record(jail, err) < 0)
		return -1;

	const int place = find_place(jail, err);
	close_fd(&jail->hold_back);
	if (place == ADMIT_NEW && jail_tool(jail) && tool_borrow_range(jail, err) < 0)
		return -1;

	if (place == ADMIT_NEW)
		choose_ids(jail);
	return place;
}
