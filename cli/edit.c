#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

#include "cli/command.h"
#include "cli/host/changes.h"
#include "cli/review.h"
#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/layout.h"
#include "lib/text.h"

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

static bool wants_another_try(void)
{
	char answer[64] = "";

	if (!isatty(STDIN_FILENO))
		return false;
	(void)fputs("Edit again? [Y/n] ", stderr);
	return fgets(answer, sizeof(answer), stdin) && !strchr("nN", answer[0]);
}

/* A fault that was there already must not keep the admin from mending another. */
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

	if (after->failed)
		review_config(NULL, &before);
	json_object_foreach(after->items, text, item)
		adds = adds || (text_equal(json_get_text(item, "verdict"), "fail") &&
				(unreadable ? text_after(text, place) != NULL
					    : !json_object_get(before.items, text)));
	json_decref(before.items);
	return adds;
}

static int edit_until_valid(const char *path, const char *draft, struct error *err)
{
	do {
		struct findings findings = { 0 };

		if (run_editor(draft, err) < 0)
			return -1;
		review_draft(&(struct draft){ path, draft }, NULL, &findings);

		const bool worse = adds_a_fault(path, &findings);
		findings_print(&findings, false);
		if (!worse)
			return 0;
		(void)fflush(stdout);
	} while (wants_another_try());
	return fail(err, "the configuration would not be valid");
}

static char *read_or_empty(const char *path, struct error *err)
{
	return !file_exists(path) ? xstrdup("") : file_read_trusted(path, NULL, err);
}

static int commit(const char *path, const char *before, const char *after, struct error *err)
{
	AUTO_CLOSE int lock = changes_begin(err);
	AUTO_FREE char *now = lock < 0 ? NULL : read_or_empty(path, err);

	if (!now)
		return -1;
	if (!text_equal(now, before))
		return fail(err, "someone else has changed it meanwhile");
	if (!text_equal(now, after) && file_replace(path, after, 0644, err) < 0)
		return -1;
	printf(text_equal(now, after) ? "No change to %s\n" : "Changed %s\n", path);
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

	const int edited = edit_until_valid(path, draft, err);
	AUTO_FREE char *after = file_read(AT_FDCWD, draft);
	if (!after)
		return fail_errno(err, "read %s", draft);

	const int result = edited < 0 ? -1 : commit(path, before, after, err);
	if (result < 0 && !text_equal(before, after))
		return fail_within(err, "%s is unchanged, and your text is in %s", path, draft);
	unlink(draft);
	return result;
}

const struct command_spec edit_command = {
	.name = "edit",
	.synopsis = "[FILE]",
	.summary = "Edit the configuration, and check it before it takes effect",
	.help = "Opens a copy of " CONFIG_FILE ", or of FILE in " CONFIG_DIR ", in $VISUAL or\n"
		"$EDITOR. It replaces the file only if \"agentjail check\" finds no new fault.\n",
	.most = 1,
	.needs_root = true,
	.logged = true,
	.run = edit,
};
