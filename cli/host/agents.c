#include "cli/host/agents.h"

#include <pwd.h>
#include <stdio.h>

#include "cli/host/caller.h"
#include "lib/base/alloc.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"

char *agent_home(const char *name)
{
	return xformat("%s/%s", HOMES_DIR, name);
}

char *agent_keys_file(const char *name)
{
	return xformat("%s/%s/.ssh/authorized_keys", HOMES_DIR, name);
}

char *agent_workspace(const char *name)
{
	return xformat("%s/%s", WORK_DIR, name);
}

char *agent_history(const char *name)
{
	return xformat("%s/%s.git", HISTORY_DIR, name);
}

char *agent_config_file(const char *name)
{
	return xformat("%s/account-%s.conf", CONFIG_DIR, name);
}

int agent_find(const char *name, struct account_record *record, struct error *err)
{
	const int found =
		account_check_name(name, err) < 0 ? -1 : account_record_read(name, record, err);

	if (found == 0 || (found > 0 && (record->removed || !caller_sees(name))))
		return fail(err, "there is no agent %s", name);
	return found < 0 ? -1 : 0;
}

bool is_a_person(const char *name)
{
	AUTO_ACCOUNT struct account account = { 0 };
	struct error ignored;

	errno = 0;
	if (!getpwnam(name))
		return errno && errno != ENOENT;
	account_lookup(name, &account, &ignored);
	return account.shell && !account.is_agent && !text_equal(account.shell, JAILSH_PATH);
}

int agent_is_local(const char *name, struct error *err)
{
	FILE *file = fopen("/etc/passwd", "re");
	const struct passwd *entry = NULL;

	while (file && (entry = fgetpwent(file)) && !text_equal(entry->pw_name, name))
		continue;

	const int local =
		!file || ferror(file) ? fail_errno(err, "read /etc/passwd") : entry != NULL;
	if (file)
		(void)fclose(file);
	return local;
}
