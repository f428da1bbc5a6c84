#include "cli/host/changes.h"

#include <signal.h>
#include <stdio.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/report.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "lib/sys/file_replace.h"
#include "lib/sys/lock.h"
#include "lib/sys/lock_brief.h"

static bool same_text(const char *a, const char *b)
{
	return a && b ? text_equal(a, b) : a == b;
}

static int put(const char *path, const char *text, struct error *err)
{
	if (text)
		return file_replace(path, text, 0644, err);
	return file_remove(path, err);
}

int change_file(struct changes *changes, const char *path, const char *text, struct error *err)
{
	AUTO_FREE char *before = file_read(AT_FDCWD, path);
	size_t i = 0;

	if (!before && errno != ENOENT)
		return fail_errno(err, "read %s", path);
	if (same_text(before, text))
		return 0;
	if (put(path, text, err) < 0)
		return -1;
	while (i < changes->count && !text_equal(changes->items[i].path, path))
		i++;
	if (i == changes->count) {
		changes->items = xgrow(changes->items, changes->count++, sizeof(*changes->items));
		changes->items[i] =
			(struct change){ xstrdup(path), before ? xstrdup(before) : NULL };
	}
	return 0;
}

void changes_revert(struct changes *changes)
{
	struct error err;

	for (size_t i = changes->count; i-- > 0;)
		if (put(changes->items[i].path, changes->items[i].before, &err) < 0)
			report("cannot put a file back: %s", err.text);
	changes_free(changes);
}

size_t changes_print(const struct changes *changes)
{
	size_t changed = 0;

	for (const struct change *c = changes->items; c < changes->items + changes->count; c++) {
		AUTO_FREE char *now = file_read(AT_FDCWD, c->path);

		if (same_text(now, c->before))
			continue;
		printf("%s %s\n", !now ? "Removed" : c->before ? "Changed" : "Wrote", c->path);
		changed++;
	}
	return changed;
}

void changes_free(struct changes *changes)
{
	for (size_t i = 0; i < changes->count; i++) {
		free(changes->items[i].path);
		free(changes->items[i].before);
	}
	free(changes->items);
	*changes = (struct changes){ 0 };
}

static void hold_signals(void)
{
	static const int held[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < COUNT(held); i++)
		sigaddset(&set, held[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
}

int changes_begin(struct error *err)
{
	const int lock =
		dir_ensure(STATE_DIR, 0755, err) < 0 ? -1 : file_lock(STATE_DIR "/lock", err);

	hold_signals();
	return lock;
}

int changes_begin_urgently(void)
{
	const int lock = file_lock_briefly(STATE_DIR "/lock");

	hold_signals();
	return lock;
}
