/*
 * The monitor: root, one for each jail, and the jail dies with it. The builder has put it under its
 * seccomp filter and its MAC profile. operations.c has all that it does for the warden.
 */
#include <linux/capability.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "lib/sys/loop.h"
#include "lib/sys/process.h"
#include "libexec/root/monitor/approvals.h"
#include "libexec/root/monitor/broker.h"
#include "libexec/root/monitor/calls.h"
#include "libexec/root/monitor/control.h"
#include "libexec/root/monitor/covers.h"
#include "libexec/root/monitor/deputy.h"
#include "libexec/root/monitor/disks.h"
#include "libexec/root/monitor/grants.h"
#include "libexec/root/monitor/jail.h"
#include "libexec/root/monitor/logins.h"
#include "libexec/root/monitor/operations.h"
#include "libexec/root/monitor/proxy.h"
#include "libexec/root/monitor/tasks.h"

/* For the warden to log what it has left, and for a last notice to reach the client. */
#define WARDEN_END_MS 2500
#define FAREWELL_MS 1000

/* Keeps what it takes to mount, to look into and end the jail's processes, and to use pins. */
static int drop_capabilities(void)
{
	const uint32_t kept = 1U << CAP_SYS_ADMIN | 1U << CAP_SYS_CHROOT | 1U << CAP_SYS_PTRACE |
			      1U << CAP_KILL | 1U << CAP_DAC_OVERRIDE | 1U << CAP_DAC_READ_SEARCH;

	return (int)syscall(SYS_capset,
			    &(struct __user_cap_header_struct){ _LINUX_CAPABILITY_VERSION_3, 0 },
			    (struct __user_cap_data_struct[2]){ { kept, kept, 0 } });
}

static void on_signal(void *reason)
{
	loop_end(reason);
}

/* The init says when it has started a command. */
static void hear_init(void *unused)
{
	AUTO_MESSAGE struct message message = { 0 };

	(void)unused;
	if (message_receive(jail->fds[FD_INIT], &message) > 0)
		disks_watch();
	else
		loop_end("init_died");
}

static int start(struct error *err)
{
	if (drop_capabilities() < 0)
		return fail_errno(err, "drop the monitor's capabilities");
	if (covers_follow(err) < 0)
		return -1;
	loop_watch(SIGTERM, LOOP_SIGNAL, on_signal, "killed");
	loop_watch(SIGUSR1, LOOP_SIGNAL, on_signal, "restart");
	loop_watch(jail->fds[FD_INIT], 0, hear_init, NULL);
	logins_set_timers();
	disks_start();
	deputy_start();
	calls_start();
	servant_start_on(&broker, jail->fds[FD_RESOLVER]);
	servant_start_on(&broker, jail->fds[FD_LISTENER]);
	servant_start_on(&broker, jail->fds[FD_BROKER_LINK]);
	servant_start_on(&proxy, jail->fds[FD_PROXY_LINK]);
	control_start();
	operations_start();
	if (loop_check() < 0)
		return fail_errno(err, "start serving the jail");
	/* The builder's deadline. */
	alarm(0);
	if (!jail->is_tool)
		logins_add(jail->fds[FD_CALLER], &jail->login);
	return 0;
}

static void stop(void)
{
	struct error ignored;
	int status = 0;

	/* Keep a frozen account out, also if its warden exits to let it log in again. */
	if ((text_equal(loop_ended(), "warden_died") || text_equal(loop_ended(), "error")) &&
	    jail_is_frozen())
		task_run(&(struct task_order){ TASK_STOP, .number = false }, NULL, &ignored);

	close(jail->fds[FD_CONTROL]);
	servant_stop(&proxy);
	servant_stop(&broker);
	close(jail->fds[FD_REPORTS]);
	kill(jail->init, SIGKILL);
	close(jail->fds[FD_COVERER]);
	grants_end(NULL, "jail_ended");
	approvals_withdraw(NULL, notice_news);
	message_send_text(jail->fds[FD_NOTICES], MSG_END, 0, loop_ended());
	operations_finish(WARDEN_END_MS);
	kill(jail->warden, SIGKILL);
	waitpid(jail->warden, &status, 0);
	servant_kill(&proxy, NULL);
	servant_kill(&broker, NULL);
	logins_end(status == W_EXITCODE(EXIT_COMMANDS_CUT, 0) ? FAREWELL_MS : 0);
}

/* If the helper fails, the next sweep finishes the work and logs the end. */
static void dismantle(bool was_used)
{
	AUTO_HELPER struct helper helper = HELPER_INIT;
	struct task_order order = { TASK_END, .end = { "", UNLIMITED, UNLIMITED } };
	struct message done;
	struct error err;

	/* First, since systemd removes the cgroup as soon as it is empty. */
	file_number(jail->fds[FD_CGROUP], "cpu.stat", "usage_usec", &order.end.cpu_us);
	file_number(jail->fds[FD_CGROUP], "memory.peak", NULL, &order.end.peak_memory);
	text_copy(order.end.reason, sizeof(order.end.reason), was_used ? loop_ended() : "");
	stop();
	/* A read lock says that the jail no longer counts towards max_jails. */
	fcntl(jail->fds[FD_REGISTRATION], F_SETLK, &(struct flock){ .l_type = F_RDLCK });
	if (task_start(&helper, &order, -1, &err) < 0 ||
	    message_expect(helper.socket, MSG_DONE, "the helper", -1, &done, &err) < 0)
		return;
	helper_await(&helper);
	process_await_init(jail->init);
}

int main(int argc, char **argv)
{
	struct error err;

	if (!(jail = monitor_plan_open(argc, argv)))
		return 2;
	/* stderr was needed only to report a missing library. PARENT_FD is for our children. */
	if (dup2(STDIN_FILENO, STDERR_FILENO) < 0 || dup3(STDIN_FILENO, PARENT_FD, O_CLOEXEC) < 0)
		message_give_up(jail->fds[FD_CALLER], "detach the monitor");
	(void)signal(SIGPIPE, SIG_IGN);
	loop_start();

	const bool started = start(&err) == 0;
	if (!started) {
		login_refuse(jail->fds[FD_CALLER], &jail->login, err.text);
		loop_end("refused");
	}
	while (!loop_ended())
		loop_turn(true);
	dismantle(started && (jail->is_tool || logins_began));
	return !started;
}
