/*
 * The system calls that the jail's list does not pass by itself. Each is decided by its number and
 * its registers alone: memory can change after we have looked.
 */
#include <limits.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "lib/base/cleanup.h"
#include "lib/base/syscall_list.h"
#include "lib/base/text.h"
#include "lib/sys/installed.h"
#include "lib/sys/mounts.h"
#include "libexec/warden/filter.h"
#include "libexec/warden/serve.h"

static void answer(const struct jail *jail, uint64_t id, int error, uint32_t flags)
{
	struct seccomp_notif_resp response = { .id = id, .error = -error, .flags = flags };

	/* This fails if the caller has been killed meanwhile. */
	ioctl(jail->calls.listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void calls_answer(const struct jail *jail, uint64_t id, int error)
{
	answer(jail, id, error, 0);
}

ssize_t calls_read(const struct seccomp_notif *call, uint64_t address, void *buffer, size_t size)
{
	const struct iovec ours = { buffer, size };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the caller */
	const struct iovec theirs = { (void *)(uintptr_t)address, size };

	return process_vm_readv((pid_t)call->pid, &ours, 1, &theirs, 1, 0);
}

bool calls_still_waits(const struct jail *jail, const struct seccomp_notif *call)
{
	return ioctl(jail->calls.listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id) == 0;
}

static void let_through(const struct jail *jail, const struct seccomp_notif *call)
{
	answer(jail, call->id, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE);
}

static bool has(const struct syscall_set *set, int number)
{
	return number >= 0 && number < SYSCALL_MAX && set->has[number];
}

static uint64_t mount_of(int dir, const char *path)
{
	struct statx status;

	return statx(dir, path, AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_MNT_ID, &status) < 0
		       ? 0
		       : status.stx_mnt_id;
}

/* The init, or a child that has not yet become a command. Nothing else can run from that mount. */
static bool is_init(const struct jail *jail, const struct seccomp_notif *call)
{
	AUTO_FREE char *program = xformat("/proc/%u/exe", call->pid);
	const uint64_t ours =
		has(&jail->calls.of_init, call->data.nr) ? mount_of(jail->program, "") : 0;

	return ours && mount_of(AT_FDCWD, program) == ours;
}

/* A listener whose last caller has gone would block, though it was readable a moment ago. */
static bool receive(const struct jail *jail, struct seccomp_notif *call)
{
	struct pollfd waiting = { jail->calls.listener, POLLIN, 0 };

	memset(call, 0, sizeof(*call));
	return poll(&waiting, 1, 0) == 1 && waiting.revents & POLLIN &&
	       ioctl(jail->calls.listener, SECCOMP_IOCTL_NOTIF_RECV, call) == 0;
}

int calls_await_init(struct jail *jail, struct error *err)
{
	struct pollfd sources[] = { { jail->control, POLLIN, 0 },
				    { jail->calls.deputy, POLLIN, 0 } };
	AUTO_MESSAGE struct message message = { 0 };
	struct seccomp_notif call;

	if (syscall_list_load(installed_read, "init", &jail->calls.of_init, err) < 0)
		return -1;
	/* An init that fails says why on its own socket. */
	if (poll(sources, COUNT(sources), -1) > 0 && sources[1].revents &&
	    message_expect(jail->calls.deputy, MSG_LISTENER, "the jail's init", -1, &message,
			   err) == 0)
		jail->calls.listener = take_fd(&message.fds[0]);
	sources[1].fd = jail->calls.listener;
	while (poll(sources, COUNT(sources), -1) > 0 && !sources[0].revents) {
		if (receive(jail, &call) && is_init(jail, &call))
			let_through(jail, &call);
		else if (call.id)
			answer(jail, call.id, ENOSYS, 0);
	}
	if (message_expect(jail->control, MSG_OK, "the jail's init", -1, &message, err) < 0)
		return -1;
	if (jail->calls.listener < 0 || mount_restrict(jail->program, MOUNT_ATTR_NOEXEC) < 0)
		return fail_errno(err, "take over the jail's system calls");
	return 0;
}

static void give_socket(struct server *server, const struct seccomp_notif *call)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
		answer(server->jail, call->id, errno, 0);
		return;
	}

	const struct seccomp_notif_addfd gift = { call->id, SECCOMP_ADDFD_FLAG_SEND,
						  (uint32_t)ends[1], 0, O_CLOEXEC };
	if (fcntl(ends[0], F_SETFL, O_NONBLOCK) < 0 ||
	    ioctl(server->jail->calls.listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift) < 0)
		answer(server->jail, call->id, errno, 0);
	close(ends[1]);
	client_add(server, ends[0]);
}

/* Only to be noted down. A path that ends near the end of its mapping is read up to there. */
static void learn_path(struct server *server, const struct seccomp_notif *call, int argument)
{
	char path[PATH_MAX] = "";

	if (calls_read(call, call->data.args[argument], path, sizeof(path) - 1) > 0 &&
	    calls_still_waits(server->jail, call) && path[0] == '/')
		learn_missing(server, path);
}

/*
 * Its mode lies in memory, so this answers as for openat, but is no boundary. The kernel is: a
 * caller that changes the mode afterwards gets an empty file, which loses the bit as soon as it
 * grows.
 */
static bool makes_set_id_file(const struct seccomp_notif *call)
{
	struct open_how how;

	return calls_read(call, call->data.args[2], &how, sizeof(how)) == sizeof(how) &&
	       how.mode & (S_ISUID | S_ISGID);
}

static void allow(struct server *server, const struct seccomp_notif *call,
		  enum call_verdict verdict)
{
	struct jail *jail = server->jail;
	const int path = policy_learns(&jail->policy) ? filter_path_argument(call->data.nr) : -1;
	AUTO_FREE char *name = verdict == CALL_LEARNED ? syscall_name(call->data.nr) : NULL;

	if (name)
		learn(server, "syscall", name);
	if (path >= 0)
		learn_path(server, call, path);
	if (call->data.nr == SYS_fallocate &&
	    !disks_admit(server, call->data.args[1], call->data.args[3]))
		answer(jail, call->id, ENOSPC, 0);
	else if (call->data.nr == SYS_openat2 && access_guards_modes(&jail->access) &&
		 makes_set_id_file(call))
		answer(jail, call->id, EPERM, 0);
	else if (!deputation_take(server, call))
		let_through(jail, call);
	/* Learning is for work that the admin trusts, and sends every look at a path this way. */
	if (!policy_learns(&jail->policy))
		server_pace(server);
}

/* libc asks nscd about users through a Unix socket, and does without. */
static void refuse(struct server *server, const struct seccomp_notif *call,
		   enum call_verdict verdict)
{
	AUTO_FREE char *name = call->data.nr < 0 ? NULL : syscall_name(call->data.nr);
	const bool quiet = has(&server->jail->calls.quiet, call->data.nr) ||
			   (name && text_equal(name, "socket") && call->data.args[0] == AF_UNIX);

	if (name && (!quiet || verdict == CALL_DENIED))
		denial_note(server, "syscall", name, why_call_reason(verdict), NULL);
	answer(server->jail, call->id, ENOSYS, 0);
	server_pace(server);
}

static void hear_call(evutil_socket_t listener, short what, void *context)
{
	struct server *server = context;
	const struct jail *jail = server->jail;
	struct seccomp_notif call;

	(void)listener;
	(void)what;
	if (!receive(jail, &call))
		return;

	const enum call_verdict verdict = access_call(&jail->access, call.data.nr);
	if (call.data.nr == syscall_number("socket") && call.data.args[0] == AF_UNIX &&
	    call.data.args[2] == REQUEST_PROTOCOL)
		give_socket(server, &call);
	else if (is_init(jail, &call))
		let_through(jail, &call);
	else if (verdict <= CALL_LEARNED)
		allow(server, &call, verdict);
	else
		refuse(server, &call, verdict);
}

int calls_start(struct server *server)
{
	struct calls *calls = &server->jail->calls;
	struct error ignored;

	if (syscall_list_load(installed_read, "quiet", &calls->quiet, &ignored) < 0 ||
	    server_watch(server, calls->listener, EV_READ, hear_call) < 0)
		return -1;
	return deputation_start(server);
}
