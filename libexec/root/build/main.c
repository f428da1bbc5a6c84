#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/base/report.h"
#include "lib/proto/message.h"
#include "lib/store/account_policy.h"
#include "lib/store/audit.h"
#include "lib/store/registry_sweep.h"
#include "lib/store/reload.h"
#include "lib/sys/process.h"
#include "libexec/root/build/admit.h"
#include "libexec/root/build/assemble.h"
#include "libexec/root/build/monitor.h"
#include "libexec/root/build/refit.h"
#include "libexec/root/build/tool_jail.h"

static bool started_by_root(void)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (geteuid() != 0)
		return false;
	if (getsockopt(PARENT_FD, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0)
		return peer.uid == 0;
	if (errno != EBADF && errno != ENOTSOCK)
		message_give_up(PARENT_FD, "learn who started the builder");
	return false;
}

/* Keeps nothing of the process that we were forked from. */
static int detach(struct jail *jail, struct error *err)
{
	struct rlimit files;

	signals_reset();
	(void)signal(SIGPIPE, SIG_IGN);
	umask(0);
	/* If one of our programs lacks a library, pam_agentjail reads the reason from there. */
	if ((jail->errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, PARENT_FD + 1)) < 0)
		return fail_errno(err, "keep stderr");
	/* Under SELinux, a /dev/null that sshd has opened could not be passed on to a helper. */
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		close(fd);
		if (open("/dev/null", O_RDWR) != fd)
			return fail_errno(err, "open /dev/null");
	}
	if (chdir("/") < 0 || setgroups(0, NULL) < 0 || fcntl(PARENT_FD, F_SETFD, FD_CLOEXEC) < 0 ||
	    getrlimit(RLIMIT_NOFILE, &files) < 0)
		return fail_errno(err, "detach the builder");
	files.rlim_cur = files.rlim_max;
	return setrlimit(RLIMIT_NOFILE, &files) < 0 ? fail_errno(err, "raise open files") : 0;
}

/* Our other children end when we exit. What cannot be removed now is left to the next sweep. */
static void refuse(struct jail *jail, const char *reason)
{
	struct error ignored;

	audit("refusal", jail->login.account, NULL,
	      conceal_fields(json_pack("{so so so}", "service", json_text(jail->login.service),
				       "source", json_text(jail->login.source), "reason",
				       json_text(reason))),
	      NULL);
	message_send_text(PARENT_FD, MSG_REFUSED, 0, reason);
	close_fd(&jail->fds[FD_CONTROL]);
	close_fd(&jail->fds[FD_COVERER]);
	if (jail->plan->init > 0)
		kill(jail->plan->init, SIGKILL);
	if (jail->fds[FD_REGISTRATION] >= 0 && registry_remove(&jail->entry, &ignored) == 0 &&
	    jail->plan->init > 0)
		process_await_init(jail->plan->init);
}

/* Returns 1 with the policy loaded, or 0 for a tool that may not run now. */
static int take_order(struct jail *jail, struct error *err)
{
	AUTO_MESSAGE struct message order = { 0 };
	const int got = message_receive(PARENT_FD, &order);

	if (got < 0 && errno != EPROTO && errno != EPROTONOSUPPORT)
		return fail_errno(err, "hear from pam_agentjail");
	if (got <= 0 || (order.type != MSG_OPEN && order.type != MSG_TOOL))
		return fail(err,
			    "pam_agentjail may be of another version of agentjail; log in again");
	if (order.type == MSG_TOOL)
		return tool_judge(jail, &order.tool, err);
	jail->login = order.login;
	jail->hold_back = reload_hold_back();
	return account_load_policy(jail->login.account, &jail->account, &jail->config,
				   &jail->policy, err) < 0
		       ? -1
		       : 1;
}

static int serve(struct jail *jail, struct error *err)
{
	const int wanted = detach(jail, err) < 0 ? -1 : take_order(jail, err);

	if (wanted <= 0)
		return wanted;

	const int admission = jail_admit(jail, err);
	if (admission == ADMIT_NEW)
		return jail_build(jail, err) < 0 ? -1 : monitor_exec(jail, err);
	if (admission == ADMIT_LATER &&
	    message_send(PARENT_FD, &(struct message){ .type = MSG_OPENED, .later = true }) < 0)
		message_give_up(PARENT_FD, "answer sshd");
	return admission;
}

int main(int argc, char **argv)
{
	static struct monitor_plan plan;
	static struct jail jail = {
		.cgroups = { &jail.host, &jail.access, &jail.entry, .dirs = { -1, -1, -1, -1 } },
		.plan = &plan,
		.fds = plan.fds,
		.loader = HELPER_INIT,
		.caller = PARENT_FD,
		.agent_dir = -1,
		.hold_back = -1,
	};
	struct error err;

	memset(plan.fds, -1, sizeof(plan.fds));
	memset(jail.warden_fds, -1, sizeof(jail.warden_fds));
	if (!started_by_root()) {
		report("the builder is started by pam_agentjail alone");
		return 2;
	}
	if (argc > 1) {
		const struct monitor_plan *live = monitor_plan_open(argc, argv);

		return live ? refit_main(&jail, live) : 2;
	}
	/* SIGALRM has no handler, since only a fatal signal ends a wait for a hung filesystem. */
	alarm(BUILD_SECONDS);

	if (serve(&jail, &err) >= 0)
		return 0;
	refuse(&jail, err.text);
	return 1;
}
