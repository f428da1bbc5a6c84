#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

#include "cli/common/command.h"
#include "cli/config/review.h"
#include "cli/host/agent_drop_in.h"
#include "cli/host/agents.h"
#include "cli/host/changes.h"
#include "cli/host/reloading.h"
#include "cli/host/sudo_rule.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "lib/sys/file_replace.h"
#include "lib/sys/presence.h"
#include "lib/sys/trusted.h"

static int run_editor(const char *draft, struct error *err)
{
	/* Through a shell, as these variables often hold arguments. They are root's own. */
	char *const argv[] = { "sh",
			       "-c",
			       "exec ${VISUAL:-${EDITOR:-$(command -v editor || echo vi)}} \"$1\"",
			       "sh",
			       (char *)draft,
			       NULL };
	pid_t editor;
	int status;

	if ((errno = posix_spawn(&editor, "/bin/sh", NULL, NULL, argv, environ)))
		return fail_errno(err, "start the editor");

	/* Ctrl-C is the editor's. */
	const sighandler_t before = signal(SIGINT, SIG_IGN);
	const bool done = TEMP_FAILURE_RETRY(waitpid(editor, &status, 0)) == editor && status == 0;
	(void)signal(SIGINT, before);
	return done ? 0 : fail(err, "the editor failed");
}

static bool says_yes(const char *question)
{
	char answer[64] = "";

	(void)fflush(stdout);
	(void)fprintf(stderr, "%s [Y/n] ", question);
	return fgets(answer, sizeof(answer), stdin) && !strchr("nN", answer[0]);
}

/* Leaves out the file and line, since an edit moves the lines below it. */
static bool was_found(const struct findings *before, const char *text)
{
	const char *earlier, *rest = strstr(text, ": ");
	json_t *item;

	json_object_foreach(before->items, earlier, item) {
		const char *other = strstr(earlier, ": ");

		if (rest && other && strncmp(text, earlier, strcspn(text, ":") + 1) == 0
			    ? text_equal(rest, other)
			    : text_equal(text, earlier))
			return true;
	}
	return false;
}

/*
 * A fault that was there already must not keep the admin from mending another. A new line that
 * would do nothing counts as a fault.
 */
static bool adds_a_fault(const char *path, const struct findings *after)
{
	AUTO_CONFIG struct config config = { 0 };
	AUTO_FREE char *place = xformat("%s:", path);
	struct findings before = { 0 };
	struct error ignored;
	/* Then only its first fault is known, and agents are refused anyway. */
	const bool unreadable = config_load(&config, &ignored) < 0;
	bool adds = false;
	const char *text;
	json_t *item;

	review_config(NULL, &before);
	json_object_foreach(after->items, text, item) {
		const bool here = text_after(text, place);

		if (text_equal(json_get_text(item, "verdict"), "fail") ||
		    (here && text_equal(json_get_text(item, "name"), "overridden")))
			adds = adds || (unreadable ? here : !was_found(&before, text));
	}
	json_decref(before.items);
	return adds;
}

static const struct value *profile_in(const struct config *config, const char *account,
				      const char *path)
{
	size_t count;
	const struct section *sections = config_find(config, SECTION_ACCOUNT, account, &count);

	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < sections[i].count; j++)
			if (sections[i].values[j].key == &keys[KEY_PROFILE] &&
			    text_equal(sections[i].origin.file, path))
				return &sections[i].values[j];
	return NULL;
}

/* The drop-ins of `add --profile` give way to a profile that the draft newly chooses. */
static struct strings list_superseded(const struct draft *draft)
{
	struct strings paths = { 0 };
	AUTO_CONFIG struct config before = { 0 }, after = { 0 };
	struct error ignored;

	if (config_load(&before, &ignored) < 0 || config_load_draft(&after, draft, &ignored) < 0)
		return paths;
	for (size_t i = 0; i < after.count; i++) {
		const char *name = after.sections[i].name;
		const struct value *old = profile_in(&before, name, draft->path);
		const struct value *new = profile_in(&after, name, draft->path);
		AUTO_FREE char *drop_in = agent_config_file(name);

		if (new && !(old && value_equal(old, new)) && !text_equal(drop_in, draft->path) &&
		    agent_config_is_a_profile(name))
			strings_add(&paths, drop_in);
	}
	strings_sort(&paths);
	return paths;
}

static int edit_until_valid(struct draft *draft, struct error *err)
{
	do {
		struct findings findings = { 0 };

		if (run_editor(draft->copy, err) < 0)
			return -1;

		strings_free(&draft->removed);
		draft->removed = list_superseded(draft);
		review_draft(draft, NULL, &findings);

		const bool worse = adds_a_fault(draft->path, &findings);
		findings_print(&findings, false);
		if (!worse)
			return 0;
	} while (isatty(STDIN_FILENO) && says_yes("Edit again?"));
	return fail(err, "the configuration would not be valid, or a new line would do nothing");
}

static int confirm(const struct draft *draft, struct error *err)
{
	const int stale = jails_foresee(draft, err);

	if (stale > 0 && isatty(STDIN_FILENO) && !says_yes("Go on?"))
		return fail(err, "you chose not to go on");
	return stale;
}

static char *read_or_empty(const char *path, struct error *err)
{
	return !file_exists(path) ? xstrdup("") : file_read_trusted(path, NULL, err);
}

static int commit(const struct draft *draft, const char *before, const char *after,
		  struct error *err)
{
	const char *path = draft->path;
	AUTO_CLOSE int lock = changes_begin(err);
	AUTO_FREE char *now = lock < 0 ? NULL : read_or_empty(path, err);

	if (!now)
		return -1;
	if (!text_equal(now, before))
		return fail(err, "someone else has changed it meanwhile");
	if (!text_equal(now, after) && file_replace(path, after, 0644, err) < 0)
		return -1;
	printf(text_equal(now, after) ? "No change to %s\n" : "Changed %s\n", path);
	for (size_t i = 0; i < draft->removed.count; i++) {
		if (unlink(draft->removed.item[i]) < 0)
			return fail_errno(err, "remove %s", draft->removed.item[i]);
		printf("Removed %s, in which \"agentjail add\" had chosen the profile\n",
		       draft->removed.item[i]);
	}
	return 0;
}

static char *choose_file(const char *name)
{
	if (!name || text_equal(name, CONFIG_FILE))
		return xstrdup(CONFIG_FILE);
	if (text_after(name, CONFIG_DIR "/"))
		name += strlen(CONFIG_DIR "/");
	return strchr(name, '/') || !config_is_drop_in(name) ? NULL
							     : xformat("%s/%s", CONFIG_DIR, name);
}

static void draft_free(struct draft *draft)
{
	strings_free(&draft->removed);
}

static int edit(const struct arguments *arguments, struct error *err)
{
	AUTO_FREE char *path = choose_file(arguments->operands[0]);
	char draft[] = STATE_DIR "/draft-XXXXXX.conf";

	if (!path)
		return usage_error(arguments->command, "FILE is a NAME.conf in " CONFIG_DIR);

	AUTO_FREE char *before = read_or_empty(path, err);
	if (!before || dir_ensure(STATE_DIR, 0755, err) < 0)
		return -1;

	AUTO_CLOSE int fd = mkostemps(draft, (int)strlen(".conf"), O_CLOEXEC);
	if (fd < 0 || file_write_fd(fd, before, strlen(before)) < 0)
		return fail_errno(err, "write a draft in %s", STATE_DIR);

	__attribute__((cleanup(draft_free))) struct draft change = { path, .copy = draft };
	const int edited = edit_until_valid(&change, err);
	AUTO_FREE char *after = file_read(AT_FDCWD, draft);
	if (!after)
		return fail_errno(err, "read %s", draft);

	const int result =
		edited < 0 || confirm(&change, err) < 0 ? -1 : commit(&change, before, after, err);
	if (result < 0 && !text_equal(before, after))
		return fail_within(err, "%s is unchanged, and your text is in %s", path, draft);
	unlink(draft);
	if (result < 0)
		return -1;
	sudo_rule_follow();
	return jails_reload(NULL, false, err) < 0 ? -1 : EXIT_YES;
}

const struct command_spec edit_command = {
	.name = "edit",
	.synopsis = "[FILE]",
	.summary = "Edit the configuration, and check it before it takes effect",
	.help = "Opens a copy of " CONFIG_FILE ", or of FILE in " CONFIG_DIR ", in $VISUAL or\n"
		"$EDITOR. It replaces the file only if \"agentjail check\" finds no new fault, and "
		"then\n"
		"reloads the live jails. If one cannot take a setting, it says so first.\n",
	.most = 1,
	.needs_root = true,
	.logged = true,
	.run = edit,
};
