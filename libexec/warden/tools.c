/* The caller's side of a tool: a second warden builds its jail, and ends it if this socket closes.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/text.h"
#include "lib/sys/process.h"
#include "libexec/warden/requests.h"

#define RUNS_MAX 8

struct run {
	struct server *server;
	struct client *client; /* NULL once it has gone */
	struct event *readable;
	json_t *result;
	pid_t warden;
	int socket;
};

void run_abandon(struct run *run)
{
	run->client->run = NULL;
	run->client = NULL;
	shutdown(run->socket, SHUT_WR);
}

/* The caller hears of the end only when the tool's jail is gone. */
static void finish(struct run *run)
{
	if (run->readable)
		event_free(run->readable);
	close(run->socket);
	waitpid(run->warden, NULL, 0);
	if (run->client && run->result)
		client_answer(run->client, json_incref(run->result));
	else if (run->client)
		client_refuse(run->client, "the tool's jail has ended");
	if (run->client)
		run->client->run = NULL;
	run->server->run_count--;
	json_decref(run->result);
	free(run);
}

static void hear_warden(evutil_socket_t socket, short what, void *context)
{
	struct run *run = context;
	AUTO_MESSAGE struct message news = { 0 };
	const int got = message_receive(socket, &news), status = (int)news.outcome.status;

	(void)what;
	if (got == 0 || (got < 0 && errno != EAGAIN))
		finish(run);
	else if (news.type == MSG_NOTICE && run->client)
		client_answer(run->client, json_pack("{so}", "notice", json_text(news.text.text)));
	else if (news.type == MSG_REFUSED && !run->result)
		run->result = json_pack("{sb so}", "ok", false, "error", json_text(news.text.text));
	else if (news.type == MSG_EXITED && !run->result)
		run->result = json_pack("{sb si}", "ok", true, "status", shell_status(status));
}

/* The wide mode lets either side open /dev/stdout. A pipe has no name but in its holders' /proc. */
static int make_pipes(struct message *tool, struct message *caller)
{
	for (unsigned fd = RUN_STDIN; fd <= RUN_STDERR; fd++) {
		int ends[2];

		if (pipe2(ends, O_CLOEXEC) < 0)
			return -1;
		tool->fds[tool->fd_count++] = ends[fd != RUN_STDIN];
		caller->fds[caller->fd_count++] = ends[fd == RUN_STDIN];
		if (fchmod(ends[0], 0666) < 0)
			return -1;
	}
	return 0;
}

int run_start(struct client *client, bool confirmed, struct error *err)
{
	static const char started[] = "{\"started\":true}\n";
	struct server *server = client->server;
	AUTO_MESSAGE struct message call = {
		.type = MSG_TOOL, .tool = { .confirmed = confirmed, .request = client->request }
	};
	AUTO_MESSAGE struct message ends = { 0 };
	int socket;

	if (server->run_count == RUNS_MAX)
		return fail(err, "the jail runs %d tools already", RUNS_MAX);
	text_copy(call.tool.account, sizeof(call.tool.account), server->jail->entry.account);
	memcpy(call.tool.caller, server->jail->entry.id, JAIL_ID_LENGTH);

	const pid_t warden =
		make_pipes(&call, &ends) < 0 ? -1 : helper_start(WARDEN_PATH, -1, &socket);
	if (warden < 0)
		return fail_errno(err, "start the tool's warden");

	struct run *run = xcalloc(1, sizeof(*run));
	*run = (struct run){ .server = server, .warden = warden, .socket = socket };
	server->run_count++;
	run->readable = event_new(server->events, socket, EV_READ | EV_PERSIST, hear_warden, run);
	if (!run->readable || event_add(run->readable, NULL) < 0 ||
	    packet_send(client->socket, &(struct iovec){ (void *)started, strlen(started) }, 1,
			ends.fds, ends.fd_count) < 0 ||
	    message_send(socket, &call) < 0) {
		fail_errno(err, "start the tool");
		finish(run);
		return -1;
	}
	run->client = client;
	client->run = run;
	return 0;
}
