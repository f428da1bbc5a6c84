#include "libexec/root/build/root_identity.h"

#include <grp.h>
#include <pwd.h>
#include <sha2.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/proto/jail_network.h"
#include "lib/sys/file.h"
#include "lib/sys/presence.h"
#include "libexec/root/build/root_files.h"

#define PEOPLE_FIRST 1000

static char *passwd_text(const struct stage *stage)
{
	const struct account *account = &stage->jail->account;
	const char *program = policy_program(&stage->jail->policy, KEY_SHELL);
	const char *shell = program ? program : "/usr/sbin/nologin";
	char *text =
		policy_is_root(&stage->jail->policy)
			? xformat("root:x:0:0:root:%s:%s\n", stage->home, shell)
			: xformat("root:x:0:0:root:/root:%s\n%s:x:%u:%u::%s:%s\n",
				  policy_has_root(&stage->jail->policy) ? shell
									: "/usr/sbin/nologin",
				  account->name, account->uid, account->gid, stage->home, shell);

	xappend(&text, "nobody:x:%u:%u:nobody:/nonexistent:/usr/sbin/nologin\n", NOBODY_ID,
		NOBODY_ID);
	return text;
}

static char *group_text(const struct jail *jail)
{
	const struct account *account = &jail->account;
	char *text = xstrdup("root:x:0:\n");

	for (size_t i = 0; i < account->groups.count; i++)
		if (idmap_inside_id(&jail->gids, i) && !strpbrk(account->groups.item[i], ":\n"))
			xappend(&text, "%s:x:%u:%s\n", account->groups.item[i], account->gids[i],
				policy_is_root(&jail->policy) ? "root" : account->name);
	xappend(&text, "tty:x:%u:\nnogroup:x:%u:\n", TTY_GID, NOBODY_ID);
	return text;
}

/* Ours come first, and so win. */
static void add_entry(char **text, const char *line)
{
	AUTO_FREE char *start = xformat("\n%.*s:", (int)strcspn(line, ":"), line);

	if (!text_after(*text, start + 1) && !strstr(*text, start))
		xappend(text, "%s\n", line);
}

/* Packages expect the host's system accounts. No person, agent or member of a group is shown. */
static int add_system_accounts(char **passwd, char **group)
{
	FILE *users = fopen("/etc/passwd", "re"), *groups = fopen("/etc/group", "re");
	const bool opened = users && groups;

	for (const struct passwd *user; opened && (user = fgetpwent(users));) {
		AUTO_FREE char *line = xformat("%s:x:%u:%u::%s:%s", user->pw_name, user->pw_uid,
					       user->pw_gid, user->pw_dir, user->pw_shell);

		if (user->pw_uid && user->pw_uid < PEOPLE_FIRST &&
		    !path_within(user->pw_dir, JAIL_HOMES) && !path_within(user->pw_dir, STATE_DIR))
			add_entry(passwd, line);
	}
	for (const struct group *each; opened && (each = fgetgrent(groups));) {
		AUTO_FREE char *line = xformat("%s:x:%u:", each->gr_name, each->gr_gid);
		AUTO_FREE char *home = xformat("%s/%s", HOMES_DIR, each->gr_name);

		if (each->gr_gid < PEOPLE_FIRST && !file_exists(home))
			add_entry(group, line);
	}
	if (users)
		(void)fclose(users);
	if (groups)
		(void)fclose(groups);
	return opened ? 0 : -1;
}

/* A base's own system accounts stay, for its packages. */
static void add_base_entries(const struct stage *stage, const char *path, char **text)
{
	AUTO_FREE char *theirs =
		policy_base(&stage->jail->policy) ? stage_read_public(stage, path) : NULL;
	AUTO_STRINGS struct strings lines = { 0 };

	text_split(theirs ? theirs : "", "\n", &lines);
	for (size_t i = 0; i < lines.count; i++)
		add_entry(text, lines.item[i]);
}

/* The same in each jail of an account, and no clue to the host's own. Allocated. */
static char *machine_id_text(const struct jail *jail)
{
	AUTO_FREE char *host = file_read(AT_FDCWD, "/etc/machine-id");
	AUTO_FREE char *source = xformat("agentjail %s %u %s", jail->account.name,
					 jail->account.uid, host ? host : "");
	char digest[SHA256_DIGEST_STRING_LENGTH];

	return xformat("%.32s\n", SHA256Data((const uint8_t *)source, strlen(source), digest));
}

/* Package scripts run su and chfn as the jail's root. The host's own rules are not for a jail. */
static int add_pam_rules(const struct stage *stage)
{
	if (!policy_has_root(&stage->jail->policy) || policy_base(&stage->jail->policy))
		return 0;
	return tree_file(&stage->root, "/etc/pam.d/other", 0644,
			 "auth required pam_rootok.so\naccount required pam_permit.so\n"
			 "password required pam_deny.so\nsession required pam_permit.so\n");
}

int stage_identity(struct stage *stage, struct error *err)
{
	AUTO_FREE char *passwd = passwd_text(stage);
	AUTO_FREE char *group = group_text(stage->jail);

	add_base_entries(stage, "/etc/passwd", &passwd);
	add_base_entries(stage, "/etc/group", &group);
	if (!policy_base(&stage->jail->policy) && add_system_accounts(&passwd, &group) < 0)
		return fail_errno(err, "read the host's system accounts");

	AUTO_FREE char *machine_id = machine_id_text(stage->jail);
	const struct {
		const char *path, *text;
	} files[] = {
		{ "/etc/passwd", passwd },
		{ "/etc/group", group },
		{ "/etc/machine-id", machine_id },
		{ "/etc/hostname", JAIL_HOSTNAME "\n" },
		{ "/etc/hosts", JAIL_HOSTS },
		{ "/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n" },
		{ "/etc/resolv.conf", "nameserver " RESOLVER_TEXT "\n" },
	};

	for (size_t i = 0; i < COUNT(files); i++)
		if (tree_file(&stage->root, files[i].path, 0644, files[i].text) < 0)
			return fail_errno(err, "write the jail's %s", files[i].path);
	if (tree_link(&stage->root, "/etc/mtab", "../proc/self/mounts") < 0)
		return fail_errno(err, "link the jail's /etc/mtab");
	if (add_pam_rules(stage) < 0)
		return fail_errno(err, "write the jail's PAM rules");
	return stage_git_trust(stage) < 0 ? fail_errno(err, "write the jail's /etc/gitconfig") : 0;
}
