#include "lib/store/account.h"

#include <ctype.h>
#include <grp.h>
#include <pwd.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/idmap.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/store/config_files.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/file_replace.h"
#include "lib/sys/json_file.h"
#include "lib/sys/trusted.h"

#define RECORD_VERSION 1
#define RECORD_SIZE 256 /* more than any record takes */

int account_check_name(const char *name, struct error *err)
{
	/* Digits alone would be taken for a uid. */
	bool valid = (isalnum((unsigned char)name[0]) || name[0] == '_') &&
		     name[strspn(name, "0123456789")] && strlen(name) < ACCOUNT_NAME_MAX;

	for (const char *c = name; valid && *c; c++)
		valid = isalnum((unsigned char)*c) || strchr("_.@-+\\", *c);
	if (!valid)
		return fail(err,
			    "\"%.60s\" is not an account name; use up to %d letters, digits or "
			    "_ . @ - + \\, and start with a letter",
			    name, ACCOUNT_NAME_MAX - 1);
	return 0;
}

static int lookup_groups(struct account *account, struct error *err)
{
	int count = GROUPS_MAX;

	account->gids = xcalloc(GROUPS_MAX, sizeof(gid_t));
	errno = 0;
	if (getgrouplist(account->name, account->gid, account->gids, &count) < 0)
		return fail(err, "%s is in more than %d groups", account->name, GROUPS_MAX);
	account->groups_doubt = errno == ENOENT ? 0 : errno;
	for (int i = 0; i < count; i++) {
		errno = 0;

		const struct group *group = getgrgid(account->gids[i]);
		/* Without its name, a [group] section that tightens the policy would be missed. */
		if (!group)
			return fail_errno(err, "%s is in group %u, which has no name",
					  account->name, account->gids[i]);
		strings_add(&account->groups, group->gr_name);
		account->is_agent = account->is_agent || text_equal(group->gr_name, AGENT_GROUP);
	}
	return 0;
}

int account_lookup(const char *name, struct account *account, struct error *err)
{
	if (account_check_name(name, err) < 0)
		return -1;

	errno = 0;

	const struct passwd *entry = getpwnam(name);
	if (!entry && errno && errno != ENOENT)
		return fail_errno(err, "look up the account %s", name);
	if (!entry || !text_equal(entry->pw_name, name))
		return fail(err, "there is no account %s", name);
	account->name = xstrdup(name);
	account->home = xstrdup(entry->pw_dir);
	account->shell = xstrdup(entry->pw_shell);
	account->uid = entry->pw_uid;
	account->gid = entry->pw_gid;
	return lookup_groups(account, err);
}

int account_lookup_agent(const char *name, struct account *account, struct error *err)
{
	if (account_lookup(name, account, err) < 0)
		return -1;
	if (account->is_agent)
		return 0;
	error_set(err, account->groups_doubt, "%s is not an agent: it is not in the group %s%s",
		  name, AGENT_GROUP,
		  account->groups_doubt ? ", or its groups could not be read" : "");
	return -1;
}

int account_check(const struct account *account, struct account_record *record, struct error *err)
{
	const char *name = account->name;
	const int found = account_record_read(name, record, err);

	if (found < 0)
		return -1;
	if (!found || record->uid != account->uid)
		return fail(err, "the account %s was not made by \"agentjail add\"", name);
	if (record->removed)
		return fail(err, "the account %s has been removed", name);
	if (record->disabled)
		return fail(err,
			    "the account %s is disabled; an admin can run: agentjail enable %s",
			    name, name);
	if (!text_equal(account->shell, JAILSH_PATH))
		return fail(err, "the shell of %s is not jailsh; run: usermod -s %s %s", name,
			    JAILSH_PATH, name);
	for (size_t i = 0; i < account->groups.count; i++)
		if (account->uid == 0 || account->gids[i] == 0)
			return fail(err, "%s has root's user or group id, which no agent may",
				    name);
	if (account->home[0] != '/')
		return fail(err, "the home of %s is not an absolute path", name);
	if (file_check_trusted(account->home, err) < 0)
		return fail_within(err, "the home of %s", name);
	return 0;
}

int account_list_agents(struct strings *names, struct error *err)
{
	AUTO_STRINGS struct strings all = { 0 };
	const struct group *group = getgrnam(AGENT_GROUP);
	struct error ignored;

	for (size_t i = 0; group && group->gr_mem[i]; i++)
		strings_add(&all, group->gr_mem[i]);
	/* Only root can read the records. Others skip this check. */
	if (geteuid() == 0 && dir_list(AT_FDCWD, ACCOUNTS_DIR, &all) < 0 && errno != ENOENT)
		return fail_errno(err, "read %s", ACCOUNTS_DIR);
	strings_sort(&all);
	for (size_t i = 0; i < all.count; i++) {
		if (account_check_name(all.item[i], &ignored) < 0)
			continue;
		errno = 0;
		if (getpwnam(all.item[i]))
			strings_add(names, all.item[i]);
		else if (errno && errno != ENOENT)
			return fail_errno(err, "look up the account %s", all.item[i]);
	}
	return 0;
}

void account_free(struct account *account)
{
	free(account->name);
	free(account->home);
	free(account->shell);
	free(account->gids);
	strings_free(&account->groups);
	*account = (struct account){ 0 };
}

int account_record_read(const char *name, struct account_record *record, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/%s", ACCOUNTS_DIR, name);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 && errno == ENOENT)
		return 0;

	AUTO_JSON json_t *stored = json_read_versioned(fd, path, RECORD_VERSION, err);
	if (!stored)
		return -1;

	const uint64_t uid = json_get_quantity(stored, "uid");
	const uint64_t base = json_get_quantity(stored, "base");
	if (uid >= UINT32_MAX || base < RANGE_FIRST || base > RANGE_LAST || base % RANGE_SIZE)
		return fail(err, "%s is damaged: its ids are out of range", path);
	*record = (struct account_record){
		.uid = (uid_t)uid,
		.base = (uid_t)base,
		.removed = json_is_true(json_object_get(stored, "removed")),
		.disabled = json_is_true(json_object_get(stored, "disabled")),
		.added_by = (uid_t)json_integer_value(json_object_get(stored, "added_by")),
	};
	text_copy(record->added, sizeof(record->added), json_get_text(stored, "added"));
	return 1;
}

int account_record_write(const char *name, const struct account_record *record, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/%s", ACCOUNTS_DIR, name);
	AUTO_JSON json_t *stored =
		json_pack("{si sI sI sb sb so* ss*}", "version", RECORD_VERSION, "uid",
			  (json_int_t)record->uid, "base", (json_int_t)record->base, "removed",
			  record->removed, "disabled", record->disabled, "added_by",
			  record->added_by ? json_integer(record->added_by) : NULL, "added",
			  record->added[0] ? record->added : NULL);
	AUTO_FREE char *line = json_line(stored);

	if (file_replace(path, line, 0600, err) == 0)
		return 0;
	if (errno != ENOSPC && errno != EDQUOT)
		return -1;

	/* A full disk has no room for a new file, so overwrite the record in one write. */
	AUTO_FREE char *padded = xformat("%-*.*s\n", RECORD_SIZE - 1, (int)strlen(line) - 1, line);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
	return fd < 0 || file_write_fd(fd, padded, strlen(padded)) < 0 || fsync(fd) < 0 ? -1 : 0;
}
