/* Runs the `notify` program: as nobody, with a deadline, and with JSON on stdin. */
#include <limits.h>
#include <linux/sched.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/sys/file.h"
#include "lib/sys/process.h"
#include "lib/sys/sandbox.h"
#include "lib/sys/trusted.h"
#include "libexec/warden/serve.h"

#define DEADLINE_MS 10000
#define RUNNING_MAX 16
#define NOTIFY_LABEL "system_u:system_r:agentjail_notify_t:s0"

struct notifier {
	LIST_ENTRY(notifier) link;
	struct server *server;
	struct event *ended;
	uint64_t deadline_ms;
	pid_t pid;
	int pidfd;
};

__attribute__((noreturn)) static void become_program(const struct jail *jail, const char *path,
						     int input)
{
	char *const argv[] = { (char *)path, NULL };
	char *const environment[] = { "PATH=" SYSTEM_PATH, "HOME=/nonexistent", "LANG=C.UTF-8",
				      NULL };

	signals_reset();
	umask(077);
	if (dup2(input, STDIN_FILENO) >= 0 &&
	    (jail_mac(jail) != MAC_SELINUX ||
	     file_write(AT_FDCWD, "/proc/self/attr/exec", NOTIFY_LABEL) == 0) &&
	    sandbox_become(NOBODY_ID, NOBODY_ID) == 0) {
		closefrom(STDERR_FILENO + 1);
		execve(path, argv, environment);
	}
	_exit(127);
}

static void log_failure(struct server *server, const char *reason)
{
	server_audit(server, "notify_failed", json_pack("{so}", "reason", json_text(reason)));
}

/* It is the init of a PID namespace, so all that it has started goes with it. */
static void finish(struct notifier *notifier, bool late)
{
	int status = 0;

	if (late)
		kill(notifier->pid, SIGKILL);
	waitpid(notifier->pid, &status, 0);

	AUTO_FREE char *reason = late ? xformat("it ran for %d seconds", DEADLINE_MS / 1000)
				      : xformat("it ended with status %d", shell_status(status));
	if (status)
		log_failure(notifier->server, reason);
	if (notifier->ended)
		event_free(notifier->ended);
	close(notifier->pidfd);
	LIST_REMOVE(notifier, link);
	notifier->server->notifier_count--;
	free(notifier);
}

static void on_end(evutil_socket_t pidfd, short what, void *notifier)
{
	(void)pidfd;
	finish(notifier, !(what & EV_READ));
}

static int start(struct server *server, const char *path, const char *line, struct error *err)
{
	AUTO_CLOSE int input = memfd_create("notice", MFD_CLOEXEC);
	int pidfd = -1;

	if (server->notifier_count == RUNNING_MAX)
		return fail(err, "%d are running already", RUNNING_MAX);
	if (file_check_trusted(path, err) < 0)
		return -1;

	const pid_t pid =
		input < 0 || pwrite(input, line, strlen(line), 0) < 0
			? -1
			: clone_with(&(struct clone_args){ .flags = CLONE_NEWPID | CLONE_PIDFD,
							   .pidfd = (uintptr_t)&pidfd });
	if (pid == 0)
		become_program(server->jail, path, input);
	if (pid < 0)
		return fail_errno(err, "start %s", path);

	struct notifier *notifier = xcalloc(1, sizeof(*notifier));
	*notifier = (struct notifier){ .server = server,
				       .deadline_ms = clock_ms() + DEADLINE_MS,
				       .pid = pid,
				       .pidfd = pidfd };
	notifier->ended = event_new(server->events, pidfd, EV_READ, on_end, notifier);
	LIST_INSERT_HEAD(&server->notifiers, notifier, link);
	server->notifier_count++;
	if (!notifier->ended ||
	    event_add(notifier->ended, &(struct timeval){ DEADLINE_MS / 1000, 0 }) < 0)
		finish(notifier, true);
	return 0;
}

void notify(struct server *server, const char *event, json_t *details)
{
	const char *path = policy_program(&server->jail->policy, KEY_NOTIFY);
	char host[HOST_NAME_MAX + 1] = "";
	struct error err;

	if (!path)
		return;
	gethostname(host, sizeof(host) - 1);

	AUTO_JSON json_t *notice =
		json_pack("{si ss so}", "version", 1, "event", event, "host", json_text(host));
	json_object_update(notice, details);
	conceal_fields(notice);

	AUTO_FREE char *line = json_line(notice);
	if (start(server, path, line, &err) < 0)
		log_failure(server, err.text);
}

void notifiers_await(struct server *server)
{
	for (struct notifier *next, *each = LIST_FIRST(&server->notifiers); each; each = next) {
		const uint64_t now = clock_ms();

		next = LIST_NEXT(each, link);
		finish(each,
		       poll(&(struct pollfd){ each->pidfd, POLLIN, 0 }, 1,
			    each->deadline_ms > now ? (int)(each->deadline_ms - now) : 0) != 1);
	}
}
