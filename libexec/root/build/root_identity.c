#include "libexec/root/build/root_identity.h"

#include <linux/openat2.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/proto/jail_network.h"
#include "lib/sys/file.h"
#include "lib/sys/random.h"

static char *passwd_text(const struct stage *stage)
{
	const struct account *account = &stage->jail->account;
	const char *program = policy_program(&stage->jail->policy, KEY_SHELL);
	const char *shell = program ? program : "/usr/sbin/nologin";
	char *text =
		policy_is_root(&stage->jail->policy)
			? xformat("root:x:0:0:root:%s:%s\n", stage->home, shell)
			: xformat("root:x:0:0:root:/root:/usr/sbin/nologin\n%s:x:%u:%u::%s:%s\n",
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

/* The text of a file in the staged root, if anyone may read it. Allocated, or NULL. */
static char *read_public(const struct stage *stage, const char *path)
{
	AUTO_CLOSE int file = open_resolved(stage->root.top, path, O_RDONLY | O_NONBLOCK,
					    RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS);
	struct stat status;

	if (file < 0 || fstat(file, &status) < 0 || !S_ISREG(status.st_mode) ||
	    !(status.st_mode & S_IROTH))
		return NULL;
	return file_read_fd(file, NULL);
}

/* A base's own system accounts stay, for its packages. Ours come first, and so win. */
static void add_base_entries(const struct stage *stage, const char *path, char **text)
{
	AUTO_FREE char *theirs =
		policy_base(&stage->jail->policy) ? read_public(stage, path) : NULL;
	AUTO_STRINGS struct strings lines = { 0 };

	text_split(theirs ? theirs : "", "\n", &lines);
	for (size_t i = 0; i < lines.count; i++) {
		AUTO_FREE char *start =
			xformat("\n%.*s:", (int)strcspn(lines.item[i], ":"), lines.item[i]);

		if (!text_after(*text, start + 1) && !strstr(*text, start))
			xappend(text, "%s\n", lines.item[i]);
	}
}

/* git refuses a repository that someone else owns, as those in a share mostly are. */
static int trust_shares(const struct stage *stage)
{
	const struct setting *settings = stage->jail->policy.settings;
	const struct ceilings *ceilings = &stage->jail->access.ceilings;

	if (settings[KEY_READ].count + settings[KEY_WRITE].count == 0 &&
	    !ceilings_have(ceilings, GRANT_READ) && !ceilings_have(ceilings, GRANT_WRITE))
		return 0;

	AUTO_FREE char *text = read_public(stage, "/etc/gitconfig");
	xappend(&text, "\n[safe]\n\tdirectory = *\n");
	return tree_file(&stage->root, "/etc/gitconfig", 0644, text);
}

int stage_identity(struct stage *stage, struct error *err)
{
	AUTO_FREE char *passwd = passwd_text(stage);
	AUTO_FREE char *group = group_text(stage->jail);

	add_base_entries(stage, "/etc/passwd", &passwd);
	add_base_entries(stage, "/etc/group", &group);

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
		{ "/etc/resolv.conf", "nameserver " RESOLVER_TEXT "\n" },
	};

	for (size_t i = 0; i < COUNT(files); i++)
		if (!files[i].text ||
		    tree_file(&stage->root, files[i].path, 0644, files[i].text) < 0)
			return fail_errno(err, "write the jail's %s", files[i].path);
	if (tree_link(&stage->root, "/etc/mtab", "../proc/self/mounts") < 0)
		return fail_errno(err, "link the jail's /etc/mtab");
	return trust_shares(stage) < 0 ? fail_errno(err, "write the jail's /etc/gitconfig") : 0;
}
