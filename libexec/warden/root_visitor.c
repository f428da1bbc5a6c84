/* The child that stages one half of the root, from within the jail's PID namespace. */
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>

#include "lib/cleanup.h"
#include "lib/file.h"
#include "libexec/warden/root.h"

static int visit(const struct stage *stage, int network, struct error *err)
{
	/* A change of ids undoes this. We then end with the init, which ends with the warden. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) < 0)
		return fail_errno(err, "tie the maker of the jail's root to the warden");
	/* In the host's network namespace, which a network filesystem may need. */
	if (stage_system(stage, SYSTEM_REST, err) < 0)
		return -1;
	if (setns(network, CLONE_NEWNET) < 0)
		return fail_errno(err, "visit the jail's network namespace");
	return stage_kernel(stage, err);
}

/*
 * In a virtual machine, the kernel often leaves a new child to take turns with us while another
 * processor idles. This only saves time, so it may fail, as it does where there is no other.
 */
static void move_aside(pid_t child)
{
	const int here = sched_getcpu();
	cpu_set_t all;

	if (here < 0 || sched_getaffinity(0, sizeof(all), &all) < 0)
		return;

	cpu_set_t others = all;
	CPU_CLR((size_t)here, &others);
	if (sched_setaffinity(child, sizeof(others), &others) == 0)
		sched_setaffinity(child, sizeof(all), &all);
}

int stage_visitor_start(struct stage *stage, struct error *err)
{
	AUTO_CLOSE int network = init_namespace(stage->jail, "net", err);
	AUTO_CLOSE int theirs = network < 0 ? -1 : init_namespace(stage->jail, "pid", err);
	AUTO_CLOSE int ours = open("/proc/self/ns/pid", O_RDONLY | O_CLOEXEC);
	struct helper *visitor = &stage->visitor;

	if (theirs < 0)
		return -1;
	if (ours < 0 || setns(theirs, CLONE_NEWPID) < 0 ||
	    (visitor->pid = helper_split(-1, &visitor->socket)) < 0 ||
	    (visitor->pid > 0 && setns(ours, CLONE_NEWPID) < 0))
		return fail_errno(err, "visit the jail's PID namespace");
	if (visitor->pid > 0) {
		move_aside(visitor->pid);
		return 0;
	}

	/* The init learns of the warden's death when this socket closes. */
	close_fd(&stage->jail->control);
	stage->jail->caller = visitor->socket;
	if (visit(stage, network, err) < 0)
		message_send_text(visitor->socket, MSG_REFUSED, 0, err->text);
	else if (message_send_bare(visitor->socket, MSG_OK) < 0)
		message_give_up(visitor->socket, "tell the warden of the jail's root");
	_exit(0);
}

int stage_visitor_finish(struct stage *stage, struct error *err)
{
	struct message done;

	return message_expect(stage->visitor.socket, MSG_OK, "the maker of the jail's root", -1,
			      &done, err);
}
