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
#include "libexec/warden/programs.h"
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
static void (*hear_notices)(void);
static const volatile uint64_t *lost; /* the kernel counts them, for each kind */
static uint64_t logged_lost[WATCH_KINDS];

static void log_watched(const struct watch_event *event)
{
	const size_t kind = event->kind % WATCH_KINDS;
	AUTO_FREE char *subject = xstrndup(event->path, sizeof(event->path));
	json_t *details = json_pack("{si ss* so}", "pid", (int)event->pid, "act", kinds[kind].act,
				    kinds[kind].subject, json_text(subject));

	if (kind == WATCH_EXEC) {
		hear_notices();
		json_object_update_new(
			details, programs_describe(event->pid, event->arguments,
						   MIN(event->length, sizeof(event->arguments)),
						   event->argument_count));
	}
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
		events_lost(kinds[kind].event, count);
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

int watching_start(int events, int losses, void (*hear_monitor)(void))
{
	if (events < 0)
		return 0;
	hear_notices = hear_monitor;
	programs_leave_to_kernel();
	lost = mmap(NULL, WATCH_KINDS * sizeof(uint64_t), PROT_READ, MAP_SHARED, losses, 0);
	if (lost == MAP_FAILED || ring_open(&ring, events, WATCH_RING_SIZE) < 0)
		return -1;
	loop_watch(events, LOOP_PACED, on_events, NULL);
	return 0;
}
