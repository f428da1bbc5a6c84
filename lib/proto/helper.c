#include "lib/proto/helper.h"

#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

#include "lib/base/cleanup.h"
#include "lib/proto/message.h"
#include "lib/sys/process.h"

int socket_pair(int *other)
{
	int ends[2] = { -1, -1 };

	socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends);
	*other = ends[1];
	return ends[0];
}

pid_t helper_split(int cgroup, int *socket)
{
	AUTO_CLOSE int theirs = -1;
	AUTO_CLOSE int ours = socket_pair(&theirs);
	struct clone_args arguments = { .flags = cgroup < 0 ? 0 : CLONE_INTO_CGROUP,
					.cgroup = cgroup < 0 ? 0 : (unsigned)cgroup };
	const pid_t helper =
		ours < 0 || fcntl(ours, F_SETFL, O_NONBLOCK) < 0 ? -1 : clone_with(&arguments);

	if (helper >= 0)
		*socket = take_fd(helper ? &ours : &theirs);
	return helper;
}

pid_t helper_start(const char *path, int cgroup, int output, int *socket)
{
	const pid_t helper = helper_split(cgroup, socket);

	if (helper == 0)
		helper_exec(path, *socket, output);
	return helper;
}

void helper_exec(const char *path, int socket, int output)
{
	char *const argv[] = { (char *)strrchr(path, '/') + 1, NULL }, *const environment[] = {
		NULL
	};
	const int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	output = output < 0 ? null : output;
	if (null < 0 || setsid() < 0 || dup2(null, STDIN_FILENO) < 0 ||
	    dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0 ||
	    dup2(socket, PARENT_FD) < 0 || fcntl(PARENT_FD, F_SETFD, 0) < 0)
		message_give_up(socket, path);
	closefrom(PARENT_FD + 1);
	signals_reset();
	execve(path, argv, environment);
	message_give_up(PARENT_FD, path);
}

void helper_await(struct helper *helper)
{
	close_fd(&helper->socket);
	if (helper->pid > 0)
		TEMP_FAILURE_RETRY(waitpid(helper->pid, NULL, 0));
	helper->pid = 0;
}
