#include "cli/log/lines.h"

#include <stdio.h>

#include "cli/common/colour.h"
#include "cli/log/events.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/json.h"
#include "lib/base/text.h"

#define HELD_MAX 10000

/* A ring of the lines that wait behind a command which has yet to exit. */
static json_t *held[HELD_MAX];
static size_t first_held, held_count;
/* By their channels: each command that has yet to exit, and those of them that are held. */
static json_t *running, *unprinted;

/* Strings are as the log has them, escaped already; one from a damaged log is escaped again. */
static void print_value(const json_t *value)
{
	const char *text = json_string_value(value);
	const bool bare = text && text[0] && text_is_printable(text) && !strpbrk(text, " \"=");
	AUTO_FREE char *line = bare ? NULL : json_line(value);
	const char *shown = bare ? text : line;

	(void)fwrite(shown, 1, strcspn(shown, "\n"), stdout);
}

static void print_event(json_t *event)
{
	static const char *const first[] = { "time", "account", "jail", "event" };
	static const char *const alarming[] = { "refusal",   "denial",	  "limit",  "alert",
						"sensitive", "privilege", "blocked" };
	const char *key;
	json_t *value;

	for (size_t i = 0; i < COUNT(first); i++) {
		(void)fputs(i ? " " : "", stdout);
		if (text_equal(first[i], "event") &&
		    text_among(json_get_text(event, "event"), alarming, COUNT(alarming)))
			print_tinted(TINT_BAD, "%s", json_get_text(event, "event"));
		else if (json_get_text(event, first[i])[0])
			print_value(json_object_get(event, first[i]));
		else
			putchar('-');
	}
	json_object_foreach(event, key, value) {
		if (json_is_null(value) || text_among(key, first, COUNT(first)) ||
		    text_equal(key, "version") || text_equal(key, "sequence") ||
		    !text_is_printable(key))
			continue;
		printf(" %s=", key);
		print_value(value);
	}
	putchar('\n');
}

static void release(size_t keep)
{
	for (; held_count; held_count--, first_held = (first_held + 1) % HELD_MAX) {
		json_t *event = held[first_held];
		AUTO_FREE char *channel = event_channel(event);
		const bool waits = json_object_get(unprinted, channel) == event;

		if (waits && held_count <= keep)
			return;
		if (waits)
			json_object_del(unprinted, channel);
		print_event(event);
		json_decref(event);
	}
}

/* Returns whether the command's line has taken it in. Otherwise the exit gets the command's text.
 */
static bool join(json_t *exit, const char *channel)
{
	json_t *command = json_object_get(running, channel);
	const bool joins = json_object_get(unprinted, channel);

	if (joins)
		json_object_update_missing(command, exit);
	else
		json_object_set(exit, "command", json_object_get(command, "command"));
	json_object_del(running, channel);
	json_object_del(unprinted, channel);
	return joins;
}

void lines_add(json_t *event, bool chosen)
{
	const char *kind = json_get_text(event, "event");
	AUTO_FREE char *channel = event_channel(event);

	running = running ? running : json_object();
	unprinted = unprinted ? unprinted : json_object();
	if (text_equal(kind, "command"))
		json_object_set(running, channel, event);
	if (text_equal(kind, "command") && chosen)
		json_object_set(unprinted, channel, event);
	if (!(text_equal(kind, "exit") && join(event, channel)) && chosen)
		held[(first_held + held_count++) % HELD_MAX] = json_incref(event);
	release(HELD_MAX - 1);
}

bool lines_flush(void)
{
	release(0);
	return fflush(stdout) == 0;
}
