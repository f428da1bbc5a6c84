#include "jailsh/init.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "jailsh/command.h"
#include "jailsh/confine.h"
#include "jailsh/namespaces.h"
#include "lib/base/cleanup.h"
#include "lib/base/report.h"
#include "lib/sys/file.h"
#include "lib/sys/strings_file.h"

struct init {
	struct confinement jail;
	struct child {
		uint64_t channel;
		pid_t pid;
	} children[CHANNELS_MAX];
};

static int read_filter(int fd, struct sock_fprog *filter, struct error *err)
{
	size_t size = 0;
	void *code = lseek(fd, 0, SEEK_SET) < 0 ? NULL : file_read_fd(fd, &size);

	*filter = (struct sock_fprog){ (unsigned short)(size / sizeof(struct sock_filter)), code };
	if (!code)
		return fail_errno(err, "read the seccomp filter");
	if (filter->len * sizeof(struct sock_filter) != size)
		return fail(err, "the seccomp filter is damaged");
	return 0;
}

static int receive_plan(struct confinement *jail, struct error *err)
{
	AUTO_MESSAGE struct message plan = { 0 };

	if (message_expect(PARENT_FD, MSG_PLAN, "the builder", -1, &plan, err) < 0 ||
	    read_filter(plan.fds[PLAN_GUARD], &jail->guard, err) < 0 ||
	    read_filter(plan.fds[PLAN_FILTER], &jail->filter, err) < 0 ||
	    read_filter(plan.fds[PLAN_MODES], &jail->modes, err) < 0)
		return -1;
	if (strings_read(plan.fds[PLAN_VARIABLES], 0, &jail->variables) < 0)
		return fail_errno(err, "read the policy's variables");
	jail->plan = plan.plan;
	jail->root = take_fd(&plan.fds[PLAN_ROOT]);
	jail->landlock = take_fd(&plan.fds[PLAN_LANDLOCK]);
	jail->deputy = take_fd(&plan.fds[PLAN_DEPUTY]);
	jail->warden = take_fd(&plan.fds[PLAN_WARDEN]);
	jail->label = -1;
	return 0;
}

static int open_pty(int warden, uint64_t channel, struct error *err)
{
	AUTO_CLOSE int master = open("/dev/pts/ptmx", O_RDWR | O_NOCTTY | O_CLOEXEC);
	const struct message answer = { .type = MSG_PTY, .channel = channel, .fds = { master } };

	if (master < 0 || message_send(warden, &answer) < 0)
		return fail_errno(err, "open a terminal in the jail");
	return 0;
}

static struct child *find_child(struct init *init, pid_t pid)
{
	for (size_t i = 0; i < COUNT(init->children); i++)
		if (init->children[i].pid == pid)
			return &init->children[i];
	return NULL;
}

static int start_command(struct init *init, const struct message *run, struct error *err)
{
	struct child *vacant = find_child(init, 0);

	if (!vacant)
		return fail(err, "the jail already runs %d commands", CHANNELS_MAX);

	const pid_t pid = fork();
	if (pid == 0)
		command_exec(&init->jail, run);
	if (pid < 0)
		return fail_errno(err, "start the command");
	*vacant = (struct child){ run->channel, pid };
	/* The monitor watches the disks while there are commands, whatever the warden says. */
	message_send_bare(PARENT_FD, MSG_ACTIVE);
	return 0;
}

static void signal_command(const struct init *init, const struct message *order)
{
	for (const struct child *c = init->children; c < init->children + CHANNELS_MAX; c++)
		/* The whole process group, as sshd does; a new command may not have one yet. */
		if (c->pid && c->channel == order->channel && kill(-c->pid, order->signal) < 0)
			kill(c->pid, order->signal);
}

/* Returns false once the warden is gone. */
static bool obey(struct init *init)
{
	AUTO_MESSAGE struct message order = { 0 };
	struct error err;

	const int got = message_receive(init->jail.warden, &order);
	if (got < 0)
		message_give_up(init->jail.warden, "hear from the warden");
	if (got == 0)
		return false;
	if (order.type == MSG_SIGNAL)
		signal_command(init, &order);
	else if ((order.type == MSG_WANT_PTY &&
		  open_pty(init->jail.warden, order.channel, &err) < 0) ||
		 (order.type == MSG_RUN && start_command(init, &order, &err) < 0))
		message_send_text(init->jail.warden, MSG_REFUSED, order.channel, err.text);
	return true;
}

/* Returns false once the monitor is gone. */
static bool take_settings(struct confinement *jail)
{
	AUTO_MESSAGE struct message settings = { 0 };

	if (message_receive(PARENT_FD, &settings) <= 0 || settings.type != MSG_SETTINGS)
		return false;
	jail->plan = settings.plan;
	strings_free(&jail->variables);
	return strings_read(settings.fds[0], 0, &jail->variables) == 0;
}

static uint64_t microseconds(struct timeval time)
{
	return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_usec;
}

static void reap(struct init *init, int signals)
{
	struct signalfd_siginfo drained;
	struct rusage usage;
	int status;
	pid_t pid;

	if (read(signals, &drained, sizeof(drained)) < 0)
		return;
	while ((pid = wait4(-1, &status, WNOHANG, &usage)) > 0) {
		struct child *child = find_child(init, pid);

		if (!child)
			continue;

		const struct message exited = {
			.type = MSG_EXITED,
			.channel = child->channel,
			.outcome = { microseconds(usage.ru_utime) + microseconds(usage.ru_stime),
				     (uint64_t)usage.ru_maxrss * 1024, status },
		};
		/* Without this message, the child's client would wait for ever. */
		if (message_send(init->jail.warden, &exited) < 0 && errno != EPIPE)
			_exit(1);
		child->pid = 0;
	}
	if (pid < 0 && errno == ECHILD)
		message_send_bare(init->jail.warden, MSG_EXITED);
}

static int watch_children(struct error *err)
{
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, NULL);

	const int signals = signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK);
	return signals < 0 ? fail_errno(err, "watch for children") : signals;
}

int init_main(void)
{
	static struct init init;
	struct error err;

	if (getpid() != 1) {
		report("--init is for the builder alone");
		return 2;
	}

	AUTO_CLOSE int signals = watch_children(&err);
	if (signals < 0 || prepare_namespaces(&err) < 0 || receive_plan(&init.jail, &err) < 0 ||
	    limit_namespaces(init.jail.plan.flags & PLAN_NESTING, &err) < 0 ||
	    confine(&init.jail, &err) < 0) {
		message_send_text(PARENT_FD, MSG_REFUSED, 0, err.text);
		return 1;
	}
	/* This fails if the builder died before the death signal was set. */
	if (message_send_bare(PARENT_FD, MSG_OK) < 0)
		message_give_up(PARENT_FD, "tell the builder that the jail is ready");

	struct pollfd sources[] = { { init.jail.warden, POLLIN, 0 },
				    { signals, POLLIN, 0 },
				    { PARENT_FD, POLLIN, 0 } };
	while (TEMP_FAILURE_RETRY(poll(sources, COUNT(sources), -1)) > 0) {
		/* No command starts while new settings wait. */
		if (sources[2].revents && take_settings(&init.jail))
			continue;
		if (sources[2].revents)
			break;
		if (sources[1].revents)
			reap(&init, signals);
		if (sources[0].revents && !obey(&init))
			sources[0].fd = -1;
	}
	return 0;
}
