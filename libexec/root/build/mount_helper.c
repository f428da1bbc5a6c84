#include "libexec/root/build/mount_helper.h"

#include <fcntl.h>
#include <sched.h>

#include "lib/base/cleanup.h"
#include "lib/proto/message.h"
#include "libexec/root/build/namespaces.h"
#include "libexec/root/build/root_kernel.h"

__attribute__((noreturn)) static void help(const struct stage *stage, int network)
{
	struct error err;

	if (setns(network, CLONE_NEWNET) < 0)
		message_give_up(stage->jail->caller, "enter the jail's network namespace");
	if (stage_kernel(stage, &err) < 0)
		message_send_text(stage->jail->caller, MSG_REFUSED, 0, err.text);
	else if (message_send_bare(stage->jail->caller, MSG_OK) < 0)
		message_give_up(stage->jail->caller, "report the jail's /proc and /sys");
	_exit(0);
}

int stage_kernel_inside(struct stage *stage, struct error *err)
{
	AUTO_CLOSE int network = init_namespace(stage->jail, "net", err);
	AUTO_CLOSE int theirs = network < 0 ? -1 : init_namespace(stage->jail, "pid", err);
	AUTO_CLOSE int ours = open("/proc/self/ns/pid", O_RDONLY | O_CLOEXEC);
	AUTO_HELPER struct helper helper = HELPER_INIT;
	struct message done;

	if (theirs < 0)
		return -1;
	if (ours < 0 || setns(theirs, CLONE_NEWPID) < 0 ||
	    (helper.pid = helper_split(-1, &helper.socket)) < 0 ||
	    (helper.pid > 0 && setns(ours, CLONE_NEWPID) < 0))
		return fail_errno(err, "enter the jail's PID namespace");
	if (helper.pid > 0)
		return message_expect(helper.socket, MSG_OK, "the mount helper", -1, &done, err);
	/* If our parent dies, the init sees this socket close and exits, which kills us too. */
	close_fd(&stage->jail->fds[FD_INIT]);
	stage->jail->caller = helper.socket;
	help(stage, network);
}
