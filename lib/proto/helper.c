#include "lib/proto/helper.h"

#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

#include "lib/base/cleanup.h"
#include "lib/proto/message.h"
#include "lib/sys/process.h"

pid_t helper_split(int cgroup, int *socket)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;

	struct clone_args arguments = { .flags = cgroup < 0 ? 0 : CLONE_INTO_CGROUP,
					.cgroup = cgroup < 0 ? 0 : (unsigned)cgroup };
	const pid_t helper = fcntl(ends[0], F_SETFL, O_NONBLOCK) < 0 ? -1 : clone_with(&arguments);

	if (helper >= 0)
		*socket = take_fd(&ends[helper == 0]);
	close_fd(&ends[0]);
	close_fd(&ends[1]);
	return helper;
}

pid_t helper_fork(int cgroup, int *socket)
{
	const pid_t helper = helper_split(cgroup, socket);

	if (helper == 0) {
		if (dup2(*socket, PARENT_FD) < 0 || fcntl(PARENT_FD, F_SETFD, 0) < 0)
			message_give_up(*socket, "give a helper its socket");
		closefrom(PARENT_FD + 1);
	}
	return helper;
}

pid_t helper_start(const char *path, int cgroup, int *socket)
{
	char *const argv[] = { strrchr(path, '/') + 1, NULL }, *const environment[] = { NULL };
	const pid_t helper = helper_fork(cgroup, socket);

	if (helper == 0) {
		signals_reset();
		execve(path, argv, environment);
		message_give_up(PARENT_FD, path);
	}
	return helper;
}

void helper_await(struct helper *helper)
{
	close_fd(&helper->socket);
	if (helper->pid > 0)
		TEMP_FAILURE_RETRY(waitpid(helper->pid, NULL, 0));
	helper->pid = 0;
}
