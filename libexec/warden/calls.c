/*
 * The system calls that the jail's list does not pass by itself. Each is decided by its number and
 * its registers alone: memory can change after we have looked.
 */
#include <limits.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/mounts.h"
#include "lib/text.h"
#include "lib/why.h"
#include "libexec/warden/filter.h"
#include "libexec/warden/serve.h"

#define SETTLE_MS 100

static void answer(const struct jail *jail, uint64_t id, int error, uint32_t flags)
{
	struct seccomp_notif_resp response = { .id = id, .error = -error, .flags = flags };

	/* This fails if the caller has been killed meanwhile. */
	ioctl(jail->calls.listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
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

	if (syscall_list_load(DATADIR "/syscalls", "init", &jail->calls.of_init, err) < 0)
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

/* The last number on that line is the thread's id in the innermost namespace. */
static int32_t id_inside(uint32_t thread)
{
	AUTO_FREE char *path = xformat("/proc/%u/status", thread);
	AUTO_FREE char *status = file_read(AT_FDCWD, path);
	AUTO_FREE char *ids = text_field(status, "NSpid:");
	const char *last = ids ? strrchr(ids, '\t') : NULL;

	return last ? (int32_t)strtol(last, NULL, 10) : 0;
}

static void pass_to_deputy(struct jail *jail, const struct seccomp_notif *call)
{
	struct calls *calls = &jail->calls;
	struct message order = { .type = MSG_CHMOD,
				 .change = { .id = call->id,
					     .number = call->data.nr,
					     .caller = id_inside(call->pid) } };

	memcpy(order.change.arguments, call->data.args, sizeof(order.change.arguments));
	if (calls->deputed_count == COUNT(calls->deputed))
		calls_settle(jail);
	if (message_send(calls->deputy, &order) < 0)
		answer(jail, call->id, EAGAIN, 0);
	else
		calls->deputed[calls->deputed_count++] = call->id;
}

/* The deputy is in the jail, so all that it can have us do is fail a call, or say that it is done.
 */
static int take_result(struct jail *jail)
{
	struct calls *calls = &jail->calls;
	AUTO_MESSAGE struct message done = { 0 };
	const int got = message_receive(calls->deputy, &done);

	if (got <= 0 || done.type != MSG_CHMOD)
		return got < 0 && errno == EAGAIN ? 0 : -1;
	for (size_t i = 0; i < calls->deputed_count; i++) {
		if (calls->deputed[i] == done.change.id) {
			answer(jail, done.change.id, done.change.error, 0);
			calls->deputed[i] = calls->deputed[--calls->deputed_count];
		}
	}
	return 0;
}

static void hear_deputy(evutil_socket_t deputy, short what, void *context)
{
	struct server *server = context;

	(void)deputy;
	(void)what;
	if (take_result(server->jail) < 0)
		server_end(server, "init_died");
}

void calls_settle(struct jail *jail)
{
	struct calls *calls = &jail->calls;

	for (size_t left = calls->deputed_count; left && calls->deputed_count; left--)
		if (poll(&(struct pollfd){ calls->deputy, POLLIN, 0 }, 1, SETTLE_MS) != 1 ||
		    take_result(jail) < 0)
			break;
	while (calls->deputed_count)
		answer(jail, calls->deputed[--calls->deputed_count], EINTR, 0);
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
	const struct iovec ours = { path, sizeof(path) - 1 };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the caller */
	const struct iovec theirs = { (void *)(uintptr_t)call->data.args[argument],
				      sizeof(path) - 1 };

	if (process_vm_readv((pid_t)call->pid, &ours, 1, &theirs, 1, 0) > 0 && path[0] == '/')
		learn_missing(server, path);
}

static void allow(struct server *server, const struct seccomp_notif *call,
		  enum call_verdict verdict)
{
	struct jail *jail = server->jail;
	const int mode = filter_mode_argument(call->data.nr);
	const int path = policy_learns(&jail->policy) ? filter_path_argument(call->data.nr) : -1;
	AUTO_FREE char *name = verdict == CALL_LEARNED ? syscall_name(call->data.nr) : NULL;

	if (name)
		learn(server, "syscall", name);
	if (path >= 0)
		learn_path(server, call, path);
	if (mode >= 0 && call->data.args[mode] & (S_ISUID | S_ISGID) &&
	    access_guards_modes(&jail->access))
		pass_to_deputy(jail, call);
	else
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

	if (syscall_list_load(DATADIR "/syscalls", "quiet", &calls->quiet, &ignored) < 0 ||
	    server_watch(server, calls->listener, EV_READ, hear_call) < 0 ||
	    fcntl(calls->deputy, F_SETFL, O_NONBLOCK) < 0)
		return -1;
	return access_guards_modes(&server->jail->access)
		       ? server_watch(server, calls->deputy, EV_READ, hear_deputy)
		       : 0;
}
