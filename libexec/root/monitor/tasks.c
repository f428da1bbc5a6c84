#include "libexec/root/monitor/tasks.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/sys/loop.h"
#include "libexec/root/monitor/jail.h"

#define TASK_MS 45000
#define START_COST_US 2000

__attribute__((noreturn)) static void become_helper(int socket, bool refits)
{
	char *const argv[] = { refits ? "agentjail-build" : "agentjail-helper",
			       xformat("%d", jail->fds[FD_PLAN]), NULL };

	for (size_t i = 0; i < (refits ? PLAN_FD_COUNT : HELPER_FDS); i++)
		fcntl(jail->fds[i], F_SETFD, 0);
	if (dup2(socket, PARENT_FD) >= 0)
		fexecve(jail->fds[refits ? FD_BUILDER : FD_HELPER], argv, argv + 2);
	message_give_up(socket, "start " HELPER_PATH);
}

int task_start(struct helper *helper, const struct task_order *order, int file, struct error *err)
{
	const struct message message = { .type = MSG_TASK,
					 .task = *order,
					 .fds = { file < 0 ? jail->fds[FD_PLAN] : file } };

	loop_charge(START_COST_US);
	if ((helper->pid = helper_split(-1, &helper->socket)) == 0)
		become_helper(helper->socket, order->task == TASK_REFIT);
	/* If the helper has exited, its error may still be there to read. */
	if (helper->pid < 0 || (message_send(helper->socket, &message) < 0 && errno != EPIPE))
		return fail_errno(err, "start " HELPER_PATH);
	return 0;
}

int task_hear(const struct helper *helper, struct message *answer, struct error *err)
{
	if (message_expect(helper->socket, MSG_ANY, "the monitor's helper", TASK_MS, answer, err) ==
	    0)
		return 0;
	if (answer->type != MSG_REFUSED)
		kill(helper->pid, SIGKILL);
	return -1;
}

int task_run(const struct task_order *order, struct message *answer, struct error *err)
{
	AUTO_HELPER struct helper helper = HELPER_INIT;
	AUTO_MESSAGE struct message unwanted = { 0 };

	return task_start(&helper, order, -1, err) < 0
		       ? -1
		       : task_hear(&helper, answer ? answer : &unwanted, err);
}

int task_detach(const struct task_order *order, int file, unsigned *running, struct error *err)
{
	struct helper helper = HELPER_INIT;
	const int result = task_start(&helper, order, file, err);

	close_fd(&helper.socket);
	if (helper.pid > 0)
		child_adopt(helper.pid, running);
	return result;
}

struct child {
	pid_t pid;
	int pidfd;
	unsigned *running;
	struct wakeup *ended;
};

static void reap(void *context)
{
	struct child *child = context;

	waitpid(child->pid, NULL, 0);
	(*child->running)--;
	loop_cancel(&child->ended);
	close_fd(&child->pidfd);
	free(child);
}

void child_adopt(pid_t pid, unsigned *running)
{
	struct child *child = xcalloc(1, sizeof(*child));

	(*running)++;
	*child = (struct child){ pid, pidfd_open(pid, 0), running, NULL };
	if (child->pidfd < 0)
		loop_end("error");
	child->ended = loop_watch(child->pidfd, 0, reap, child);
}
