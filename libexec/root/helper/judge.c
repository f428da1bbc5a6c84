#include "libexec/root/helper/judge.h"

#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/policy/credential.h"
#include "lib/policy/net_policy.h"
#include "lib/proto/policy_copy.h"
#include "lib/sys/memfile.h"
#include "libexec/root/helper/credential.h"

const struct ceiling *judge(const struct job *job, struct grant *grant, bool *asks,
			    struct error *err)
{
	if (grant_from_order(&job->order.grant, policy_copy_read, grant, err) < 0)
		return NULL;

	const struct ceiling *ceiling = ceilings_judge(&job->access->ceilings, grant, asks);
	const char *veto = access_veto(job->access, grant);
	if (ceiling && !veto)
		return ceiling;
	fail(err, "%.300s is refused by %s", grant->text, veto ? veto : keys[KEY_MAY_REQUEST].name);
	return NULL;
}

static bool holds_share(const struct policy *policy, const char *path)
{
	size_t count;
	AUTO_FREE const struct value **shares = policy_shares(policy, &count);

	for (size_t i = 0; i < count; i++)
		if (path_within(shares[i]->text, path))
			return true;
	return false;
}

int task_judge(const struct job *job, struct message *done, struct error *err)
{
	const struct access *access = job->access;
	AUTO_GRANT struct grant grant = { 0 };
	bool asks;

	if (!judge(job, &grant, &asks, err))
		return -1;
	text_copy(done->result.text, sizeof(done->result.text), grant.text);
	done->result.number = asks ? JUDGED_ASKS : 0;
	if (!grant_is_path(&grant))
		return 0;
	if (access_path(access, grant.subject) == REACH_WRITE)
		done->result.number |= JUDGED_WRITABLE;
	if (grant.kind == GRANT_WRITE || access->hidden.count ||
	    holds_share(access->policy, grant.subject))
		done->result.number |= JUDGED_COVERED;
	return 0;
}

int task_net_rules(const struct job *job, struct message *done, struct error *err)
{
	struct net_rules *rules = &job->access->rules;
	AUTO_JSON json_t *credentials = credentials_load(job->plan->fds[FD_CREDENTIALS], err);
	AUTO_STRINGS struct strings hosts = { 0 };

	if (!credentials)
		return -1;
	credentials_collect(credentials, KEY_HOST, &hosts);
	for (size_t i = 0; i < hosts.count; i++)
		if (net_rules_add_text(rules, hosts.item[i], EFFECT_CREDENTIAL, policy_copy_read,
				       err) < 0)
			return -1;

	done->result.number = access_limit(job->access, KEY_BANDWIDTH);
	return give_file(done, memfile_make(rules->item, rules->count * sizeof(*rules->item)),
			 "pack the network's rules", err);
}
