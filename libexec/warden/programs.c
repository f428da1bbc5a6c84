#include "libexec/warden/programs.h"

#include <sys/queue.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/json.h"
#include "lib/base/text.h"
#include "lib/proto/channel.h"
#include "lib/sys/loop.h"
#include "libexec/warden/events.h"

/* 1,000 a second, which leaves the monitor free for the jail's calls. */
#define BATCH 20
#define BATCH_MS 20
#define BATCHES_AT_END 100
#define WAITING_MAX 4096

struct program {
	STAILQ_ENTRY(program) link;
	struct program_notice notice;
};

static STAILQ_HEAD(, program) waiting = STAILQ_HEAD_INITIALIZER(waiting);
static size_t count;
static uint64_t lost;
static struct wakeup *timer;
static bool kernel_reports;

/* The last attempt of each process, by its pid. */
static struct attempt {
	uint32_t pid;
	uint64_t tag;
	struct program *program; /* while that waits */
} attempts[256];

static json_t *describe(uint64_t tag, const char *arguments, size_t length, uint32_t argument_count)
{
	json_t *all = json_array();

	for (size_t at = 0, size; at < length && json_array_size(all) < argument_count;
	     at += size + 1) {
		AUTO_FREE char *text =
			text_escape(arguments + at, size = strnlen(arguments + at, length - at));

		json_array_append_new(all, json_string(text));
	}
	return json_pack(
		"{so sI so*}", "arguments", all, "count", (json_int_t)argument_count, "channel",
		tag > CHANNEL_TAG && tag <= INT64_MAX ? json_quantity(tag - CHANNEL_TAG) : NULL);
}

json_t *programs_describe(uint32_t pid, const char *arguments, size_t length,
			  uint32_t argument_count)
{
	const struct attempt *attempt = &attempts[pid % COUNT(attempts)];

	return describe(attempt->pid == pid ? attempt->tag : 0, arguments, length, argument_count);
}

static void log_program(const struct program_notice *notice)
{
	json_t *details =
		json_pack("{si so}", "pid", (int)notice->pid, "path", json_text(notice->path));

	json_object_update_new(details, describe(notice->tag, notice->arguments,
						 sizeof(notice->arguments), notice->count));
	event_log("exec", details, NULL);
}

void programs_catch_up(void)
{
	struct program *program;

	for (int i = 0; i < BATCH && (program = STAILQ_FIRST(&waiting)); i++, count--) {
		struct attempt *attempt = &attempts[program->notice.pid % COUNT(attempts)];

		STAILQ_REMOVE_HEAD(&waiting, link);
		attempt->program = attempt->program == program ? NULL : attempt->program;
		log_program(&program->notice);
		free(program);
	}
	if (lost && (!count || lost >= WAITING_MAX)) {
		events_lost("exec", lost);
		lost = 0;
	}
}

static void on_timer(void *unused)
{
	(void)unused;
	programs_catch_up();
	if (count)
		loop_delay(timer, BATCH_MS);
}

void programs_finish(void)
{
	for (int i = 0; count && i < BATCHES_AT_END; i++)
		programs_catch_up();
	events_lost("exec", lost + count);
}

/* execvp() tries the same arguments with each directory of PATH, and only the last can have run. */
static bool is_next_try(const struct program_notice *last, const struct program_notice *next)
{
	const char *before = strrchr(last->path, '/'), *now = strrchr(next->path, '/');
	AUTO_JSON json_t *first = NULL, *second = NULL;

	if (!before || !now || !text_equal(before, now) || last->pid != next->pid ||
	    last->address != next->address)
		return false;
	first = describe(last->tag, last->arguments, sizeof(last->arguments), last->count);
	second = describe(next->tag, next->arguments, sizeof(next->arguments), next->count);
	return json_equal(first, second);
}

void programs_note(const struct program_notice *notice)
{
	struct attempt *attempt = &attempts[notice->pid % COUNT(attempts)];

	attempt->pid = notice->pid;
	attempt->tag = notice->tag;
	if (kernel_reports)
		return;
	if (attempt->program && is_next_try(&attempt->program->notice, notice)) {
		attempt->program->notice = *notice;
		return;
	}
	if (count == WAITING_MAX) {
		lost++;
		return;
	}
	attempt->program = xcalloc(1, sizeof(*attempt->program));
	attempt->program->notice = *notice;
	STAILQ_INSERT_TAIL(&waiting, attempt->program, link);
	timer = timer ? timer : loop_timer(on_timer, NULL);
	if (count++ == 0)
		loop_delay(timer, BATCH_MS);
}

void programs_leave_to_kernel(void)
{
	kernel_reports = true;
}
