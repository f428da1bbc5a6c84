#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "lib/base/cleanup.h"
#include "lib/base/report.h"
#include "lib/store/audit.h"
#include "lib/store/keeper.h"
#include "lib/store/registry_sweep.h"
#include "lib/sys/cgroup_remove.h"
#include "lib/sys/json_file.h"
#include "lib/sys/process.h"
#include "libexec/warden/jail.h"

#define LAST_WRITES_MS 2000

static bool started_by_root(void)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (geteuid() != 0)
		return false;
	if (getsockopt(PARENT_FD, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0)
		return peer.uid == 0;
	if (errno != EBADF && errno != ENOTSOCK)
		message_give_up(PARENT_FD, "learn who started the warden");
	return false;
}

/* Keeps nothing of the process that we were forked from. */
static int detach(struct error *err)
{
	struct rlimit files;

	signals_reset();
	(void)signal(SIGPIPE, SIG_IGN);
	umask(0);
	/* Under SELinux, those that sshd opened could not be passed on to a helper. */
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		close(fd);
		if (open("/dev/null", O_RDWR) != fd)
			return fail_errno(err, "open /dev/null");
	}
	if (chdir("/") < 0 || setgroups(0, NULL) < 0 || fcntl(PARENT_FD, F_SETFD, FD_CLOEXEC) < 0 ||
	    getrlimit(RLIMIT_NOFILE, &files) < 0)
		return fail_errno(err, "detach the warden");
	files.rlim_cur = files.rlim_max;
	return setrlimit(RLIMIT_NOFILE, &files) < 0 ? fail_errno(err, "raise open files") : 0;
}

void refuse_login(int module, const struct login *login, const char *reason)
{
	audit("refusal", login->account, NULL,
	      json_pack("{so so so}", "service", json_text(login->service), "source",
			json_text(login->source), "reason", json_text(reason)),
	      NULL);
	message_send_text(module, MSG_REFUSED, 0, reason);
}

/* The init cannot end while a child of ours is a zombie in its PID namespace, so any is reaped. */
static void await_init(pid_t init)
{
	for (pid_t ended = 0; ended >= 0 && ended != init;)
		ended = (pid_t)TEMP_FAILURE_RETRY(wait(NULL));
}

static void dismantle(struct jail *jail, const char *reason)
{
	const int cgroup = jail->cgroups[CGROUP_JAIL];
	/* Read first: systemd removes the cgroup as soon as it is empty. */
	AUTO_JSON json_t *details =
		json_pack("{ss? so so}", "reason", reason, "cpu_us",
			  json_counter(cgroup, "cpu.stat", "usage_usec"), "peak_memory",
			  json_counter(cgroup, "memory.peak", NULL));
	struct helper keeper = HELPER_INIT;
	struct error err;

	close_fd(&jail->door);
	if (jail->init_pid > 0)
		kill(jail->init_pid, SIGKILL);
	close_fd(&jail->covers.coverer.socket);
	registry_mark_ending(jail->registration);
	if (reason && keeper_is_wanted(&jail->policy) &&
	    cgroup_destroy(jail->entry.account, jail->entry.id, LAST_WRITES_MS, &err) == 0 &&
	    state_begin(jail, "End", &keeper, &err) == 0)
		state_finish(jail, &keeper, &err);
	/* If this fails, the next sweep finishes the work and logs the end. */
	if (jail->registration >= 0 && registry_remove(&jail->entry, &err) < 0)
		return;
	if (reason)
		audit("jail_end", jail->entry.account, jail->entry.id, json_incref(details), NULL);
	if (jail->init_pid > 0)
		await_init(jail->init_pid);
}

static int open_jail(struct jail *jail, struct error *err)
{
	AUTO_MESSAGE struct message order = { 0 };
	const int got = message_receive(PARENT_FD, &order);

	if (got < 0 && errno != EPROTO && errno != EPROTONOSUPPORT)
		return fail_errno(err, "hear from pam_agentjail");
	if (got <= 0 || (order.type != MSG_OPEN && order.type != MSG_TOOL))
		return fail(err,
			    "pam_agentjail may be of another version of agentjail; log in again");
	if (order.type == MSG_OPEN)
		jail->login = order.login;
	else if (tool_take_call(jail, &order, err) < 0)
		return -1;

	const int admission = jail_admit(jail, err);
	return admission == ADMIT_NEW && jail_build(jail, err) < 0 ? -1 : admission;
}

int main(void)
{
	static struct jail jail = {
		.network = { .gate = GATE_INIT, .listener = -1, .names = -1 },
		.calls = { .listener = -1, .deputy = -1 },
		.covers = { HELPER_INIT, .opens = -1, .pins = -1 },
		.share_ids = { -1, -1 },
		.caller = PARENT_FD,
		.control = -1,
		.registration = -1,
		.cgroups = { -1, -1, -1 },
		.host_mounts = -1,
		.vestibule = -1,
		.listener = -1,
		.door = -1,
		.agent_dir = -1,
		.scratch = -1,
		.workspace = -1,
	};
	struct error err;

	if (!started_by_root()) {
		report("the warden is started by pam_agentjail alone");
		return 2;
	}
	/* Without a handler, since only a fatal signal ends a wait for a hung filesystem. */
	alarm(BUILD_SECONDS);

	const int admission = detach(&err) < 0 ? -1 : open_jail(&jail, &err);
	if (admission < 0) {
		refuse_login(PARENT_FD, &jail.login, err.text);
		dismantle(&jail, NULL);
		return 1;
	}
	if (admission == ADMIT_LATER &&
	    message_send(PARENT_FD, &(struct message){ .type = MSG_OPENED, .later = true }) < 0)
		message_give_up(PARENT_FD, "answer sshd");
	if (admission != ADMIT_NEW)
		return 0;
	alarm(0);
	dismantle(&jail, jail_serve(&jail));
	return 0;
}
