#include "cli/host/sudo_rule.h"

#include <fcntl.h>
#include <stdio.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/report.h"
#include "lib/base/text.h"
#include "lib/policy/owners.h"
#include "lib/store/config_files.h"
#include "lib/sys/file.h"
#include "lib/sys/file_replace.h"
#include "lib/sys/presence.h"
#include "lib/sys/search.h"
#include "lib/sys/spawn.h"

/* sudo goes by the last rule that matches. */
#define RULE_FILE "/etc/sudoers.d/zz-agentjail-owners"
#define DRAFT_FILE STATE_DIR "/sudoers-draft"

/* Both are empty if there is no owner. */
struct texts {
	char *rule, *list;
};

static void texts_free(struct texts *texts)
{
	free(texts->rule);
	free(texts->list);
}

#define AUTO_TEXTS __attribute__((cleanup(texts_free)))

/* Bare, a name in capitals would be an alias, such as ALL. */
static void append_rule(char **rule, const char *owner)
{
	const char *quote =
		owner[strspn(owner, "%abcdefghijklmnopqrstuvwxyz0123456789_-")] ? "\"" : "";

	xappend(rule, "%s%s%s ALL = (root) NOPASSWD: %s\n", quote, owner, quote, OWNER_PATH);
}

static int compose(struct texts *texts, struct error *err)
{
	AUTO_CONFIG struct config config = { 0 };
	AUTO_STRINGS struct strings owners = { 0 };

	if (!file_exists(UNDONE_FILE) && config_load(&config, err) < 0)
		return -1;
	owners_list(&config, &owners);
	texts->list = xstrdup("");
	texts->rule = xstrdup(
		owners.count ? "# agentjail writes this file, from the owners in " CONFIG_FILE ".\n"
			     : "");
	for (size_t i = 0; i < owners.count; i++) {
		append_rule(&texts->rule, owners.item[i]);
		xappend(&texts->list, "%s\n", owners.item[i]);
	}
	return 0;
}

static bool holds(const char *path, const char *text)
{
	AUTO_FREE char *now = file_read(AT_FDCWD, path);

	return now ? text_equal(now, text) : !text[0];
}

static int put(const char *path, const char *text, mode_t mode, struct error *err)
{
	if (text[0])
		return file_replace(path, text, mode, err);
	return file_remove(path, err);
}

static int check_sudo(struct error *err)
{
	AUTO_FREE char *sudo = path_search("sudo", SYSTEM_PATH);

	return sudo ? 0 : fail(err, "owners need sudo; install it, and run \"agentjail reload\"");
}

/* A rule that sudo cannot read would lock the admins out. */
static int try_rule(const char *rule, struct error *err)
{
	if (check_sudo(err) < 0 || file_replace(DRAFT_FILE, rule, 0440, err) < 0)
		return -1;

	const int result = spawn_run(ARGV("visudo", "-c", "-f", DRAFT_FILE), NULL, err);
	unlink(DRAFT_FILE);
	return result;
}

size_t sudo_rule_follow(void)
{
	AUTO_TEXTS struct texts texts = { 0 };
	struct error err;

	/* Other commands tell of a mistake in the configuration. */
	if (compose(&texts, &err) < 0 ||
	    (holds(RULE_FILE, texts.rule) && holds(OWNERS_FILE, texts.list)))
		return 0;
	if ((texts.rule[0] && try_rule(texts.rule, &err) < 0) ||
	    put(RULE_FILE, texts.rule, 0440, &err) < 0 ||
	    put(OWNERS_FILE, texts.list, 0644, &err) < 0) {
		report("%s", err.text);
		return 0;
	}
	printf("%s %s\n", texts.rule[0] ? "Wrote" : "Removed", RULE_FILE);
	return 1;
}

int sudo_rule_check(struct error *err)
{
	AUTO_TEXTS struct texts texts = { 0 };

	if (compose(&texts, err) < 0)
		return 0;
	if (texts.rule[0] && check_sudo(err) < 0)
		return -1;
	return holds(RULE_FILE, texts.rule)
		       ? 0
		       : fail(err, "%s is out of date; run \"agentjail reload\"", RULE_FILE);
}
