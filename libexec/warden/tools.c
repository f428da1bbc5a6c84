#include "libexec/warden/tools.h"

#include <fcntl.h>
#include <string.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/proto/message.h"
#include "lib/sys/loop.h"
#include "lib/sys/process.h"
#include "lib/sys/spawn.h"
#include "libexec/warden/answers.h"

struct tool_run {
	struct tool_run **owner;
	struct wakeup *readable;
	json_t *result;
	int tool, client;
};

void tool_run_abandon(struct tool_run **owner)
{
	struct tool_run *run = *owner;

	*owner = NULL;
	loop_cancel(&run->readable);
	close(run->tool);
	json_decref(run->result);
	free(run);
}

/* The client hears of the end only when the tool's jail is gone. */
static void hear_tool(void *context)
{
	struct tool_run *run = context;
	AUTO_MESSAGE struct message news = { 0 };
	const int got = message_receive(run->tool, &news);

	if (got == 0 || (got < 0 && errno != EAGAIN)) {
		if (run->result)
			answer_send(run->client, json_incref(run->result));
		else
			answer_refuse(run->client, "the tool's jail has ended");
		tool_run_abandon(run->owner);
	} else if (news.type == MSG_NOTICE) {
		answer_send(run->client, json_pack("{so}", "notice", json_text(news.text.text)));
	} else if (news.type == MSG_REFUSED && !run->result) {
		run->result = json_pack("{sb so}", "ok", false, "error", json_text(news.text.text));
	} else if (news.type == MSG_EXITED && !run->result) {
		run->result = json_pack("{sb si}", "ok", true, "status",
					shell_status((int)news.outcome.status));
	}
}

/* Mode 0666 lets either side open /dev/stdout. Only a pipe's holders can reach it. */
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

int tool_run_start(struct tool_run **owner, int tool, int client, struct error *err)
{
	static const char started[] = "{\"started\":true}\n";
	AUTO_CLOSE int socket = tool;
	AUTO_MESSAGE struct message theirs = { .type = MSG_TOOL_PIPES };
	AUTO_MESSAGE struct message ours = { 0 };

	/* If the builder has exited, its error may still be there to read. */
	if (make_pipes(&theirs, &ours) < 0 ||
	    packet_send(client, &(struct iovec){ (void *)started, strlen(started) }, 1, ours.fds,
			ours.fd_count) < 0 ||
	    (message_send(socket, &theirs) < 0 && errno != EPIPE))
		return fail_errno(err, "start the tool");
	*owner = xcalloc(1, sizeof(**owner));
	**owner = (struct tool_run){ owner, loop_watch(tool, 0, hear_tool, *owner), NULL,
				     take_fd(&socket), client };
	return 0;
}
