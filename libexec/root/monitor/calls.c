#include "libexec/root/monitor/calls.h"

#include <linux/openat2.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/policy/access.h"
#include "lib/proto/helper.h"
#include "lib/sys/file.h"
#include "lib/sys/listener.h"
#include "lib/sys/loop.h"
#include "lib/sys/process.h"
#include "libexec/root/monitor/deputy.h"
#include "libexec/root/monitor/disks.h"
#include "libexec/root/monitor/grants.h"
#include "libexec/root/monitor/jail.h"
#include "libexec/root/monitor/notices.h"
#include "libexec/root/monitor/partings.h"

#define WARDEN_BEHIND_MS 5

static struct wakeup *waiting;

static void answer(const struct seccomp_notif *call, int error)
{
	listener_answer(jail->fds[FD_CALLS], call->id, error);
}

static void give_socket(const struct seccomp_notif *call)
{
	AUTO_CLOSE int theirs = -1;
	AUTO_CLOSE int wardens = socket_pair(&theirs);
	const struct seccomp_notif_addfd gift = { call->id, SECCOMP_ADDFD_FLAG_SEND,
						  (uint32_t)theirs, 0, O_CLOEXEC };

	if (wardens < 0 || ioctl(jail->fds[FD_CALLS], SECCOMP_IOCTL_NOTIF_ADDFD, &gift) < 0)
		answer(call, errno);
	close_fd(&theirs);
	if (wardens >= 0)
		notice_send(&(struct message){ .type = MSG_CLIENT, .fds = { wardens } });
	interrupt_sleeps(true);
	close_fd(&wardens);
	interrupt_sleeps(false);
}

static void tell_warden(const struct seccomp_notif *call, enum call_verdict verdict,
			unsigned lookup)
{
	struct message notice = { .type = MSG_CALL, .call = { call->data.nr, verdict, "" } };

	if (lookup && (listener_read(call, call->data.args[lookup - 1], notice.call.path,
				     sizeof(notice.call.path)) <= 0 ||
		       !listener_still_waits(jail->fds[FD_CALLS], call)))
		notice.call.path[0] = '\0';
	notice_send(&notice);
}

static void allow_program(const struct seccomp_notif *call, unsigned place)
{
	struct message notice = { .type = MSG_PROGRAM,
				  .program = { 0, call->data.args[place], .pid = call->pid } };
	struct program_notice *program = &notice.program;
	AUTO_FREE char *limits = xformat("/proc/%u/limits", call->pid);
	uint64_t argv[1024] = { 0 };

	file_number(AT_FDCWD, limits, "Max file locks", &program->tag);
	listener_read(call, call->data.args[place - 1], program->path, sizeof(program->path));
	listener_read(call, program->address, argv, sizeof(argv) - sizeof(*argv));
	for (size_t at = 0, room; argv[program->count]; program->count++)
		if ((room = sizeof(program->arguments) - at) &&
		    listener_read(call, argv[program->count], program->arguments + at, room) > 0)
			at += strnlen(program->arguments + at, room - 1) + 1;
	if (listener_continue(jail->fds[FD_CALLS], call->id) == 0)
		notice_send(&notice);
}

/*
 * openat2 passes its mode in memory, so the caller can change it after this check. It then gets an
 * empty set-id file, and the kernel drops the bit at the first write.
 */
static bool opens_set_id_file(const struct seccomp_notif *call)
{
	struct open_how how;

	return call->data.nr == CALL_OPENAT2 && jail->guards_modes &&
	       listener_read(call, call->data.args[2], &how, sizeof(how)) == sizeof(how) &&
	       how.mode & (S_ISUID | S_ISGID);
}

static void allow(const struct seccomp_notif *call, const struct call_rule *rule)
{
	const struct call_shape *shape = &rule->shape;

	if (rule->verdict == CALL_LEARNED || rule->lookup)
		tell_warden(call, rule->verdict, rule->lookup);
	if (rule->program)
		allow_program(call, rule->program);
	else if (call->data.nr == SYS_fallocate &&
		 !disks_admit(call->data.args[1], call->data.args[3]))
		answer(call, ENOSPC);
	else if (opens_set_id_file(call))
		answer(call, EPERM);
	else if (shape->deputed && (shape->act != ACT_CHMOD ||
				    call->data.args[shape->number - 1] & (S_ISUID | S_ISGID)))
		deputy_take(call, shape);
	else
		listener_continue(jail->fds[FD_CALLS], call->id);
}

static void decide(const struct seccomp_notif *call)
{
	static const struct call_rule unknown = { .verdict = CALL_FORBIDDEN };
	const struct call_rule *rule =
		(unsigned)call->data.nr < SYSCALL_MAX ? &jail->calls[call->data.nr] : &unknown;
	const bool local_socket = call->data.nr == SYS_socket && call->data.args[0] == AF_UNIX;

	if (rule->parting) {
		partings_take(call);
	} else if (local_socket && call->data.args[2] == REQUEST_PROTOCOL) {
		give_socket(call);
	} else if (rule->of_init && listener_runs_from(call, jail->init_mount)) {
		/* Only the init, and its children before they exec, run from that mount. */
		listener_continue(jail->fds[FD_CALLS], call->id);
	} else if (rule->verdict <= CALL_LEARNED ||
		   (rule->verdict == CALL_UNLISTED && grants_allow_call(call->data.nr))) {
		allow(call, rule);
	} else {
		/* libc asks nscd about users through a Unix socket, and does without. */
		if (rule->verdict == CALL_DENIED || !(rule->quiet || local_socket))
			tell_warden(call, rule->verdict, 0);
		answer(call, ENOSYS);
	}
}

static void hear_call(void *unused)
{
	struct seccomp_notif call;

	(void)unused;
	if (!notices_have_room())
		loop_delay(waiting, WARDEN_BEHIND_MS);
	else if (listener_receive(jail->fds[FD_CALLS], &call))
		decide(&call);
}

/* Under `mode = learn` every lookup of a path comes here, so the calls are not slowed. */
void calls_start(void)
{
	waiting = loop_watch(jail->fds[FD_CALLS], jail->learns ? 0 : LOOP_PACED, hear_call, NULL);
}
