#include "libexec/warden/watching.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/proto/watch.h"
#include "lib/sys/loop.h"
#include "libexec/warden/denials.h"
#include "libexec/warden/events.h"
#include "libexec/warden/ring.h"

#define EVENTS_AT_ONCE 256

static const struct {
	const char *event, *act, *subject;
} kinds[WATCH_KINDS] = {
	[WATCH_EXEC] = { "exec", NULL, "path" },
	[WATCH_SENSITIVE_READ] = { "sensitive", "read", "path" },
	[WATCH_SENSITIVE_WRITE] = { "sensitive", "write", "path" },
	[WATCH_SET_ID_PROGRAM] = { "privilege", "set_id_program", "path" },
	[WATCH_SET_ID_MODE] = { "privilege", "set_id_mode", "process" },
	[WATCH_SET_UID] = { "privilege", "set_uid", "process" },
	[WATCH_PTRACE] = { "privilege", "ptrace", "process" },
	[WATCH_BLOCKED_PATH] = { "blocked", "open", "path" },
	[WATCH_BLOCKED_ANONYMOUS] = { "blocked", "anonymous_exec", "path" },
};

static struct ring ring;
static const volatile uint64_t *lost; /* the kernel counts them, for each kind */
static uint64_t logged_lost[WATCH_KINDS];

/* The environment follows the last argument, and is left out. */
static json_t *arguments_json(const struct watch_event *event)
{
	const size_t end = MIN(event->length, sizeof(event->arguments));
	json_t *all = json_array();

	for (size_t at = 0, length; at < end && json_array_size(all) < event->argument_count;
	     at += length + 1) {
		AUTO_FREE char *text = text_escape(
			event->arguments + at, length = strnlen(event->arguments + at, end - at));

		json_array_append_new(all, json_string(text));
	}
	return all;
}

static void log_watched(const struct watch_event *event)
{
	const size_t kind = event->kind % WATCH_KINDS;
	AUTO_FREE char *subject = xstrndup(event->path, sizeof(event->path));
	json_t *details = json_pack("{si ss* so}", "pid", (int)event->pid, "act", kinds[kind].act,
				    kinds[kind].subject, json_text(subject));

	if (kind == WATCH_EXEC)
		json_object_update_new(details,
				       json_pack("{so sI}", "arguments", arguments_json(event),
						 "count", (json_int_t)event->argument_count));
	event_log(kinds[kind].event, details, NULL);
	if (kind == WATCH_BLOCKED_PATH || kind == WATCH_BLOCKED_ANONYMOUS)
		denial_keep("watch", subject,
			    kind == WATCH_BLOCKED_PATH ? "hide" : "anonymous_exec");
}

static void log_losses(void)
{
	for (size_t kind = 0; kind < WATCH_KINDS; kind++) {
		const uint64_t count = lost[kind] - logged_lost[kind];

		logged_lost[kind] += count;
		if (count)
			event_log("watch_lost",
				  json_pack("{ss sI}", "kind", kinds[kind].event, "count",
					    (json_int_t)count),
				  NULL);
		for (uint64_t i = 0; i < MIN(count, EVENTS_AT_ONCE); i++)
			event_count(kinds[kind].event);
	}
}

bool watching_catch_up(void)
{
	static struct watch_event event;
	int count = 0;

	if (!lost)
		return false;
	for (; count < EVENTS_AT_ONCE && ring_take(&ring, &event, sizeof(event)); count++)
		log_watched(&event);
	log_losses();
	return count == EVENTS_AT_ONCE;
}

static void on_events(void *unused)
{
	(void)unused;
	watching_catch_up();
}

int watching_start(int events, int losses)
{
	if (events < 0)
		return 0;
	lost = mmap(NULL, WATCH_KINDS * sizeof(uint64_t), PROT_READ, MAP_SHARED, losses, 0);
	if (lost == MAP_FAILED || ring_open(&ring, events, WATCH_RING_SIZE) < 0)
		return -1;
	loop_watch(events, LOOP_PACED, on_events, NULL);
	return 0;
}
