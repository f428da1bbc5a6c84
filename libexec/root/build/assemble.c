#include "libexec/root/build/assemble.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "lib/base/quantity.h"
#include "lib/proto/message.h"
#include "lib/store/snapshots.h"
#include "lib/store/stopped.h"
#include "libexec/root/build/bpf.h"
#include "libexec/root/build/coverer.h"
#include "libexec/root/build/credentials.h"
#include "libexec/root/build/fitted.h"
#include "libexec/root/build/host_watch.h"
#include "libexec/root/build/init_plan.h"
#include "libexec/root/build/monitor.h"
#include "libexec/root/build/namespaces.h"
#include "libexec/root/build/network.h"
#include "libexec/root/build/root_gpus.h"
#include "libexec/root/build/tool_jail.h"
#include "libexec/root/build/vestibule.h"
#include "libexec/root/build/warden.h"

/* Nothing that is mounted from here on shows on the host, or outlives the jail. */
static int enter_staging(struct jail *jail, struct error *err)
{
	if ((jail->fds[FD_PROC_SELF] = open("/proc/self", O_PATH | O_CLOEXEC)) < 0)
		return fail_errno(err, "open /proc/self");
	jail->fds[FD_HOST_MOUNTS] = openat(jail->fds[FD_PROC_SELF], "ns/mnt", O_RDONLY | O_CLOEXEC);
	if (jail->fds[FD_HOST_MOUNTS] < 0 || unshare(CLONE_NEWNS) < 0 ||
	    mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		return fail_errno(err, "make a mount namespace");
	return 0;
}

/* The init inherits the limit, and each command takes its own from that. */
static int allow_open_files(const struct jail *jail, struct error *err)
{
	const uint64_t wanted = jail_setting(jail, KEY_OPEN_FILES);
	const struct rlimit raised = { wanted, wanted };
	struct rlimit own;

	if (wanted == UNLIMITED ||
	    (getrlimit(RLIMIT_NOFILE, &own) == 0 && own.rlim_max >= wanted) ||
	    setrlimit(RLIMIT_NOFILE, &raised) == 0 || policy_may_lack(&jail->policy, LAYER_LIMITS))
		return 0;
	return fail_errno(err, "this host cannot give open_files = %" PRIu64, wanted);
}

/* Waits until the init has copied the mounts, and then reuses our namespace for the vestibule. */
static int leave_staging(struct jail *jail, struct error *err)
{
	struct message copied;

	if (message_expect(jail->fds[FD_INIT], MSG_OK, "the jail's init", -1, &copied, err) < 0 ||
	    (jail->fds[FD_JAIL_MOUNTS] = init_namespace(jail, "mnt", err)) < 0)
		return -1;

	const int built = vestibule_build(jail, err);
	return setns(jail->fds[FD_HOST_MOUNTS], CLONE_NEWNS) < 0
		       ? fail_errno(err, "leave the vestibule")
		       : built;
}

static int assemble(struct jail *jail, struct error *err)
{
	monitor_describe_account(jail);
	credentials_choose(jail);
	/* A session's limits can only lower the init's. `memory` bounds what can be locked. */
	setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY });
	if (gpus_wake(&jail->policy, err) < 0 || bpf_start(jail, err) < 0 ||
	    coverer_start(jail, err) < 0 || warden_start(jail, err) < 0 ||
	    host_watch(jail, err) < 0 || enter_staging(jail, err) < 0 ||
	    allow_open_files(jail, err) < 0 || init_start(jail, err) < 0 ||
	    (jail->host.systemd && cgroups_request(&jail->cgroups, err) < 0) ||
	    cgroups_verify(&jail->cgroups, err) < 0 || init_send_plan(jail, err) < 0)
		return -1;
	/* Meanwhile the init confines itself. */
	if (network_build(jail, err) < 0 || leave_staging(jail, err) < 0 ||
	    bpf_attach(jail, err) < 0 || init_await(jail, err) < 0 ||
	    credentials_hand_on(jail, err) < 0 || fitted_finish(jail, err) < 0 ||
	    coverer_attach(jail, err) < 0)
		return -1;
	return jail_tool(jail) && tool_prepare(jail, err) < 0 ? -1 : warden_equip(jail, err);
}

/* When the init fails, our next step fails too. Report the init's error instead of ours. */
static void ask_init_why(const struct jail *jail, struct error *err)
{
	struct pollfd said = { .fd = jail->fds[FD_INIT], .events = POLLIN };
	AUTO_MESSAGE struct message message = { 0 };

	siginfo_t end;
	int got = 1;

	while (poll(&said, 1, 0) == 1 &&
	       (got = message_receive(jail->fds[FD_INIT], &message)) > 0) {
		if (message.type == MSG_REFUSED)
			error_set(err, 0, "%s", message.text.text);
		message_close(&message);
	}
	if (got != 0 || jail->plan->init <= 0 ||
	    waitid(P_PID, (id_t)jail->plan->init, &end, WEXITED | WNOWAIT) < 0)
		return;
	/* An init that has sent its error exits with 1. */
	if (end.si_code != CLD_EXITED || end.si_status != 1)
		error_set(err, 0, "the jail's init ended without an answer (%s %d)",
			  end.si_code == CLD_EXITED ? "status" : "signal", end.si_status);
}

int jail_build(struct jail *jail, struct error *err)
{
	const struct snapshot_subject subject = { &jail->entry, &jail->account, jail->record.base,
						  &jail->policy };
	struct helper keeper = HELPER_INIT;
	struct error ignored;

	if (snapshot_begin(&subject, "Start", &keeper, err) < 0)
		return -1;

	const int assembled = assemble(jail, err);
	if (assembled < 0)
		ask_init_why(jail, err);
	helper_await(&jail->loader);
	if (snapshot_finish(&subject, &keeper, assembled < 0 ? &ignored : err) < 0 || assembled < 0)
		return -1;

	/*
	 * Check again. Under systemd there was no cgroup to freeze until just now, and `disable`
	 * does not wait long for the registry's lock.
	 */
	struct account_record record;
	if (account_check(&jail->account, &record, err) < 0)
		return -1;
	return registry_check_stopped(jail->entry.account, err);
}
