#include "libexec/root/monitor/logins.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/queue.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/store/audit.h"
#include "lib/sys/loop.h"
#include "lib/sys/mounts.h"
#include "lib/sys/process.h"
#include "libexec/root/monitor/jail.h"
#include "libexec/root/monitor/notices.h"
#include "libexec/root/monitor/tasks.h"

#define AGAIN_MS 1000

struct session {
	LIST_ENTRY(session) link;
	struct wakeup *readable;
	int socket;
	int death_pipe; /* closing it kills sshd's child */
	bool attached;
	struct login login;
};

static LIST_HEAD(, session) sessions;
static unsigned attached;
bool logins_began;
static struct wakeup *linger, *max_time, *review;

void login_refuse(int socket, const struct login *login, const char *reason)
{
	audit("refusal", jail->account, NULL,
	      json_pack("{so so so}", "service", json_text(login->service), "source",
			json_text(login->source), "reason", json_text(reason)),
	      NULL);
	message_send_text(socket, MSG_REFUSED, 0, reason);
}

static void on_time(void *timer)
{
	if (timer == &linger && !LIST_EMPTY(&sessions))
		return;
	if (jail_is_frozen())
		loop_delay(*(struct wakeup **)timer, AGAIN_MS);
	else
		loop_end(timer == &linger ? "linger" : "max_time");
}

/* The reload that takes the grant away also sets this timer anew. */
static void on_review(void *timer)
{
	static unsigned running;
	struct error err;

	loop_delay(*(struct wakeup **)timer, AGAIN_MS);
	if (!running && task_detach(&(struct task_order){ TASK_REVIEW, .number = true }, -1,
				    &running, &err) < 0)
		jail_fail("grant_stuck", "a grant cannot be ended", &err);
}

void logins_set_timers(void)
{
	review = review ? review : loop_timer(on_review, &review);
	loop_delay(review, jail->review_ms);
	linger = linger ? linger : loop_timer(on_time, &linger);
	max_time = max_time ? max_time : loop_timer(on_time, &max_time);
	loop_delay(linger, logins_began ? jail->linger_ms : UNLIMITED);
	loop_delay(max_time, jail->max_time_ms);
}

static void leave(struct session *session, const char *reason)
{
	const bool last = LIST_FIRST(&sessions) == session && !LIST_NEXT(session, link);
	struct error ignored;

	/* The last login's socket closes only with the jail: the module waits for that. */
	if (last && !(logins_began && (jail->linger_ms || jail_is_frozen()))) {
		loop_end(reason);
		return;
	}
	if (last)
		loop_delay(linger, jail->linger_ms);
	attached -= session->attached;
	task_run(&(struct task_order){ TASK_LOGOUT, .number = attached }, NULL, &ignored);
	if (session->attached)
		jail_log("logout", json_pack("{so}", "source", json_text(session->login.source)),
			 NULL);
	LIST_REMOVE(session, link);
	loop_cancel(&session->readable);
	close_fd(&session->socket);
	close_fd(&session->death_pipe);
	free(session);
}

static int attach(struct session *session, const struct login *login, struct error *err)
{
	AUTO_MESSAGE struct message forced = { 0 };

	if (task_run(&(struct task_order){ TASK_LOGIN, logins_began, attached, .login = *login },
		     &forced, err) < 0)
		return -1;
	forced.type = MSG_LOGIN;
	notice_send(&forced);
	session->attached = logins_began = true;
	attached++;
	return message_send_bare(session->socket, MSG_OK) < 0 ? fail_errno(err, "answer sshd") : 0;
}

/* Under SELinux, sshd's child gets a copy of the vestibule, with its own attributes as /proc. */
static int open_vestibule(pid_t child)
{
	if (jail->host.mac != MAC_SELINUX)
		return fcntl(jail->fds[FD_VESTIBULE], F_DUPFD_CLOEXEC, 0);

	const struct jail_mounts mounts = { jail->fds[FD_VESTIBULE], jail->fds[FD_HOST_MOUNTS], -1,
					    -1 };
	AUTO_FREE char *path = xformat("/proc/%d/task/%d/attr", child, child);
	AUTO_CLOSE int attributes = mount_copy(AT_FDCWD, path, MOUNT_PLAIN, -1);
	const int copy = attributes < 0 || jail_mounts_enter(&mounts) < 0 ||
					 unshare(CLONE_NEWNS) < 0 ||
					 mount_attach_path(attributes, OWN_ATTRIBUTES) < 0
				 ? -1
				 : openat(jail->fds[FD_PROC_SELF], "ns/mnt", O_RDONLY | O_CLOEXEC);
	jail_mounts_leave(&mounts);
	return copy;
}

static int let_in(struct session *session, pid_t child, struct error *err)
{
	AUTO_CLOSE int vestibule = open_vestibule(child);
	AUTO_CLOSE int cgroup =
		vestibule < 0 ? -1
			      : openat(jail->fds[FD_CGROUP], "cgroup.procs", O_WRONLY | O_CLOEXEC);
	int ends[2];

	if (cgroup < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, "prepare the connection's entry");

	AUTO_CLOSE int theirs = ends[0];
	session->death_pipe = ends[1];
	if (message_send(session->socket, &(struct message){ .type = MSG_ENTRY,
							     .fds = { cgroup, jail->fds[FD_NETWORK],
								      vestibule, theirs } }) < 0)
		return fail_errno(err, "answer sshd");
	return 0;
}

static void hear_module(void *context)
{
	struct session *session = context;
	AUTO_MESSAGE struct message message = { 0 };
	struct error err;
	int result = message_expect(session->socket, MSG_ANY, "pam_agentjail", 0, &message, &err);

	if (result < 0 && errno == EPIPE) {
		leave(session, "logout");
		return;
	}
	if (result == 0 && message.type == MSG_ATTACH && !session->attached)
		result = attach(session, &message.login, &err);
	else if (result == 0 && message.type == MSG_ENTER && session->attached &&
		 session->death_pipe < 0)
		result = let_in(session, message.pid, &err);
	else if (result == 0)
		result = fail(&err, "pam_agentjail spoke out of turn");
	if (result < 0) {
		login_refuse(session->socket, &session->login, err.text);
		leave(session, "refused");
	}
}

void logins_add(int socket, const struct login *login)
{
	struct session *session = xcalloc(1, sizeof(*session));
	struct error err;

	*session = (struct session){ .readable = loop_watch(socket, 0, hear_module, session),
				     .socket = socket,
				     .death_pipe = -1,
				     .login = *login };
	LIST_INSERT_HEAD(&sessions, session, link);
	if (message_send_bare(socket, MSG_OPENED) == 0)
		return;
	/* Shut the socket, so that the module stops waiting. We then read its end, and clean up. */
	fail_errno(&err, "answer sshd");
	message_send_text(socket, MSG_REFUSED, 0, err.text);
	shutdown(socket, SHUT_RDWR);
}

void logins_end(uint64_t wait_ms)
{
	AUTO_FREE char *reason = xformat("the jail ended during the login (%s)", loop_ended());
	const bool expected =
		text_equal(loop_ended(), "logout") || text_equal(loop_ended(), "refused");
	const uint64_t deadline = clock_ms() + wait_ms;
	const struct session *session;

	LIST_FOREACH(session, &sessions, link) {
		const uint64_t now = clock_ms();

		if (!session->attached && !expected)
			login_refuse(session->socket, &session->login, reason);
		if (now < deadline)
			poll(&(struct pollfd){ session->socket, POLLRDHUP, 0 }, 1,
			     (int)(deadline - now));
	}
}
