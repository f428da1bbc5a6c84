#include "libexec/root/helper/review.h"

#include <signal.h>
#include <unistd.h>

#include "lib/base/cleanup.h"
#include "lib/base/json.h"
#include "lib/store/account_policy.h"
#include "lib/store/audit.h"
#include "lib/store/given.h"
#include "lib/store/owner.h"
#include "lib/store/reload.h"
#include "lib/sys/freezer.h"

/* A frozen jail is kept for the admin, and can use nothing. */
static int end_jail(const struct job *job, const struct error *cause)
{
	if (cgroup_frozen(job->entry.account, job->entry.id) > 0)
		return 0;
	audit("refusal", job->entry.account, job->entry.id,
	      json_pack("{so}", "reason", json_text(cause->text)), NULL);
	return kill(getppid(), SIGTERM);
}

static void drop_expired(const char *account)
{
	struct error ignored;
	AUTO_CLOSE int lock = given_lock(&ignored);
	AUTO_JSON json_t *entries = lock < 0 ? NULL : given_read(account, &ignored);

	if (entries)
		given_write(account, entries, &ignored);
}

static bool has_gifts(const char *account)
{
	struct error ignored;
	AUTO_JSON json_t *entries = given_read(account, &ignored);

	return !entries || json_array_size(entries);
}

/* A mistake in the configuration ends no jail, unless a grant would then outlast its time. */
int task_review(const struct job *job, struct message *done, struct error *err)
{
	const char *name = job->entry.account;
	const bool due = job->order.number;
	AUTO_ACCOUNT struct account account = { 0 };
	AUTO_CONFIG struct config config = { 0 };
	AUTO_POLICY struct policy policy = { 0 };

	(void)done;
	if (account_load_policy(name, &account, &config, &policy, err) == 0 &&
	    owner_check_standing(&config, &policy, name, err) < 0)
		return end_jail(job, err);
	if (!due)
		return has_gifts(name) ? reload_account(name, false, err) : 0;
	drop_expired(name);
	if (reload_account(name, true, err) >= 0)
		return 0;
	fail_within(err, "the jail ends, since a grant cannot be ended");
	return end_jail(job, err);
}
