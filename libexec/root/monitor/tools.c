#include "libexec/root/monitor/tools.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/text.h"
#include "lib/sys/loop.h"
#include "libexec/root/monitor/approvals.h"
#include "libexec/root/monitor/jail.h"
#include "libexec/root/monitor/notices.h"
#include "libexec/root/monitor/tasks.h"

#define RUNS_MAX 8
#define BUILDER_COST_US 5000

/* A run of a tool, until its builder has given a verdict. */
struct run {
	struct request_order order;
	char id[ID_LENGTH + 1];
	int socket;
	struct wakeup *readable;
};

/* Each word is escaped by itself, so that the admin sees where one ends. */
static int ask_admin(const struct run *run, struct error *err)
{
	AUTO_FREE char *shown = xstrdup("tool");
	char words[sizeof(run->order.words)];
	size_t at = 0;

	memcpy(words, run->order.words, sizeof(words));
	request_mask(&run->order, words, sizeof(words));
	for (uint32_t i = 0; i < run->order.word_count && at < sizeof(words);
	     i++, at += strlen(words + at) + 1) {
		AUTO_FREE char *word = text_escape_word(words + at);

		xappend(&shown, "%s%s", i ? " " : ":", word[0] ? word : "''");
	}
	return approvals_add(&run->order, run->id, shown, tools_request, notice_news, err);
}

static void hear_verdict(void *context)
{
	struct run *run = context;
	struct message verdict = { 0 };
	struct error err;

	if (message_expect(run->socket, MSG_TOOL_VERDICT, "the tool's builder", 0, &verdict, &err) <
		    0 ||
	    (verdict.news.number == TOOL_NEEDS_APPROVAL && ask_admin(run, &err) < 0)) {
		notice_news(run->id, NEWS_FAILED, 0, err.text);
	} else if (verdict.news.number == TOOL_PERMITTED) {
		verdict = (struct message){ .type = MSG_TOOL_READY, .fds = { run->socket } };
		text_copy(verdict.news.id, sizeof(verdict.news.id), run->id);
		notice_send(&verdict);
	} else if (verdict.news.number != TOOL_NEEDS_APPROVAL) {
		notice_news(run->id, NEWS_FAILED, verdict.news.number, verdict.news.text);
	}
	loop_cancel(&run->readable);
	close(run->socket);
	free(run);
}

int tools_request(const struct request_order *order, const char *id, const char *approver,
		  struct error *err)
{
	static unsigned running;
	struct message call = { .type = MSG_TOOL,
				.tool = { .confirmed = approver != NULL,
					  .word_count = order->word_count } };
	AUTO_CLOSE int socket = -1;

	if (running == RUNS_MAX)
		return fail(err, "the jail runs %d tools already", RUNS_MAX);
	text_copy(call.tool.account, sizeof(call.tool.account), jail->account);
	text_copy(call.tool.caller, sizeof(call.tool.caller), jail->id);
	memcpy(call.tool.words, order->words, sizeof(order->words));
	loop_charge(BUILDER_COST_US);

	const pid_t builder = helper_start(BUILD_PATH, -1, -1, &socket);
	if (builder > 0)
		child_adopt(builder, &running);
	if (builder < 0 || (message_send(socket, &call) < 0 && errno != EPIPE))
		return fail_errno(err, "start the tool's builder");

	struct run *run = xcalloc(1, sizeof(*run));
	*run = (struct run){ *order, "", socket, loop_watch(socket, 0, hear_verdict, run) };
	text_copy(run->id, sizeof(run->id), id);
	socket = -1;
	return 0;
}
