#include "lib/store/account_policy.h"

#include <unistd.h>

#include "lib/base/json.h"
#include "lib/base/report.h"
#include "lib/store/config_files.h"
#include "lib/store/given.h"
#include "lib/store/groups.h"

int account_resolve(const struct config *config, const struct account *account,
		    struct policy *policy, struct error *err)
{
	if (policy_resolve(config, account->name, &account->groups, policy, err) < 0)
		return -1;

	AUTO_JSON json_t *given = given_read(account->name, err);
	if (given)
		return given_apply(config, account->name, given, policy, err);
	if (geteuid() == 0)
		return -1;
	report("what \"agentjail grant\" has given is left out; \"agentjail requests\" lists it");
	return 0;
}

int account_load_policy(const char *name, struct account *account, struct config *config,
			struct policy *policy, struct error *err)
{
	if (account_lookup_agent(name, account, err) < 0 || config_load(config, err) < 0 ||
	    groups_check(config, name, &account->groups, err) < 0)
		return -1;
	return account_resolve(config, account, policy, err);
}
