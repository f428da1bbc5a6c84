/* The generated files in /etc: who the agent is and what the jail is called, and nothing more. */
#include "lib/cleanup.h"
#include "lib/text.h"
#include "libexec/warden/root.h"

static char *passwd_text(const struct stage *stage)
{
	const struct account *account = &stage->jail->account;

	return xformat("root:x:0:0:root:/root:/usr/sbin/nologin\n"
		       "%s:x:%u:%u::%s:%s\n"
		       "nobody:x:%u:%u:nobody:/nonexistent:/usr/sbin/nologin\n",
		       account->name, account->uid, account->gid, stage->home,
		       policy_value(&stage->jail->policy, KEY_SHELL)->text, NOBODY_ID, NOBODY_ID);
}

static char *group_text(const struct account *account)
{
	char *text = xstrdup("root:x:0:\n");

	for (size_t i = 0; i < account->groups.count; i++)
		if (!strpbrk(account->groups.item[i], ":\n"))
			xappend(&text, "%s:x:%u:%s\n", account->groups.item[i], account->gids[i],
				account->name);
	xappend(&text, "tty:x:%u:\nnogroup:x:%u:\n", TTY_GID, NOBODY_ID);
	return text;
}

int stage_identity(struct stage *stage, struct error *err)
{
	AUTO_FREE char *passwd = passwd_text(stage);
	AUTO_FREE char *group = group_text(&stage->jail->account);
	AUTO_FREE char *id = random_hex(32);
	AUTO_FREE char *machine_id = id ? xformat("%s\n", id) : NULL;
	const struct {
		const char *path, *text;
	} files[] = {
		{ "/etc/passwd", passwd },
		{ "/etc/group", group },
		{ "/etc/machine-id", machine_id },
		{ "/etc/hostname", JAIL_HOSTNAME "\n" },
		{ "/etc/hosts", JAIL_HOSTS },
		{ "/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n" },
		/* Nothing listens there, so a lookup fails at once. */
		{ "/etc/resolv.conf", "nameserver 127.0.0.1\n" },
	};

	for (size_t i = 0; i < COUNT(files); i++)
		if (!files[i].text ||
		    tree_file(&stage->root, files[i].path, 0644, files[i].text) < 0)
			return fail_errno(err, "write the jail's %s", files[i].path);
	if (tree_link(&stage->root, "/etc/mtab", "../proc/self/mounts") < 0)
		return fail_errno(err, "link the jail's /etc/mtab");
	return 0;
}
