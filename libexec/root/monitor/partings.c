#include "libexec/root/monitor/partings.h"

#include <sys/syscall.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/proto/message.h"
#include "lib/sys/file.h"
#include "lib/sys/loop.h"
#include "lib/sys/process.h"
#include "libexec/root/monitor/jail.h"
#include "libexec/root/monitor/pieces.h"

#define WAIT_MS 1000

static uint64_t waiting[64];
static size_t count;

void partings_release(uint64_t id)
{
	for (size_t i = count; i--;) {
		if (id && id != waiting[i])
			continue;
		listener_continue(jail->fds[FD_CALLS], waiting[i]);
		waiting[i] = waiting[--count];
	}
}

static void on_late(void *unused)
{
	(void)unused;
	partings_release(0);
}

static void describe(const struct seccomp_notif *call, bool exits, struct message *notice)
{
	AUTO_FREE char *path = xformat("/proc/%u", call->pid);
	AUTO_CLOSE int thread = exits ? open(path, O_PATH | O_CLOEXEC) : -1;
	int *fds = notice->fds;

	if (exits && file_number(thread, "status", "Tgid:", &notice->parting.pid) == 0)
		(void)!readlinkat(thread, "cwd", notice->parting.directory,
				  sizeof(notice->parting.directory));

	AUTO_FREE char *leader = xformat("task/%lu/stat", notice->parting.pid);
	fds[PARTING_PROCESS] = pidfd_open((pid_t)notice->parting.pid, 0);
	fds[PARTING_STDERR] = pidfd_getfd(fds[PARTING_PROCESS], STDERR_FILENO, 0);
	fds[PARTING_ARGUMENTS] = exits ? openat(thread, "cmdline", O_RDONLY | O_CLOEXEC) : -1;
	fds[PARTING_STAT] = exits ? openat(thread, leader, O_RDONLY | O_CLOEXEC) : -1;
	/* The warden must not keep a grant's mount busy. */
	if (fds[PARTING_STDERR] >= 0 && pieces_holding(fds[PARTING_STDERR]))
		close_fd(&fds[PARTING_STDERR]);
	notice->parting.has_stderr = fds[PARTING_STDERR] >= 0;
	if (exits && !notice->parting.has_stderr)
		fds[PARTING_STDERR] = fcntl(fds[PARTING_PROCESS], F_DUPFD_CLOEXEC, 0);
}

void partings_take(const struct seccomp_notif *call)
{
	static struct wakeup *late;
	const bool exits = call->data.nr == SYS_exit_group;
	struct message notice = { .type = exits ? MSG_FAILING : MSG_CLOSING,
				  .parting = { call->id, .pid = call->pid },
				  .fd_count = PARTING_FDS };

	describe(call, exits, &notice);
	/* This fails if a descriptor is missing, and there is then no hint. */
	if (count < COUNT(waiting) && listener_still_waits(jail->fds[FD_CALLS], call) &&
	    message_send(jail->fds[FD_NOTICES], &notice) == 0 && exits)
		waiting[count++] = call->id;
	else
		listener_continue(jail->fds[FD_CALLS], call->id);
	late = late ? late : loop_timer(on_late, NULL);
	if (count == 1)
		loop_delay(late, WAIT_MS);
	interrupt_sleeps(true);
	message_close(&notice);
	interrupt_sleeps(false);
}
