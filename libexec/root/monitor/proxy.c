#include "libexec/root/monitor/proxy.h"

#include "lib/base/escape.h"
#include "lib/base/text.h"
#include "libexec/root/monitor/approvals.h"
#include "libexec/root/monitor/jail.h"
#include "libexec/root/monitor/tasks.h"

#define FETCHES_MAX 16

static void tell(const char *id, enum news_kind kind, uint32_t number, const char *text)
{
	news_send(proxy.process.socket, id, kind, number, text);
}

static int ask(const struct request_order *order, const char *id, const char *approver,
	       struct error *err)
{
	if (!approver)
		return approvals_add(order, id, order->words, ask, tell, err);
	tell(id, NEWS_ENDED, 0, "");
	return 0;
}

static void hear(const struct message *news)
{
	static unsigned fetches;
	struct request_order order = { .masked = news->request.flags & ASK_MASKED };
	struct task_order fetch = { .task = TASK_CREDENTIAL };
	struct error err = { "the request is malformed" };
	char id[ID_LENGTH + 1] = "";

	/* The helper answers on the proxy's socket, so that no value passes through us. */
	if (news->type == MSG_WANT_VALUE && fetches < FETCHES_MAX &&
	    text_copy(fetch.text, sizeof(fetch.text), news->text.text))
		task_detach(&fetch, proxy.process.socket, &fetches, &err);
	if (news->type == MSG_WITHDRAW)
		approvals_withdraw(news->text.text, tell);
	if (news->type == MSG_ASK &&
	    (!text_copy(order.words, sizeof(order.words), news->request.text) ||
	     !text_is_printable(order.words) || request_begin(&order, ask, id, &err) < 0))
		tell("", NEWS_FAILED, 0, err.text);
}

static int equip(struct error *err)
{
	const struct message plan = { .type = MSG_BRIEF,
				      .uid = jail->base + PROXY_ID,
				      .fds = { jail->fds[FD_PROXY_BRIEF], jail->fds[FD_PROXY_LINK],
					       jail->fds[FD_REPORTS] } };

	return servant_tell(&proxy, &plan, err);
}

static void forget(void)
{
	approvals_withdraw(NULL, tell);
	message_send_bare(jail->fds[FD_NOTICES], MSG_PROXY_END);
}

struct servant proxy = { PROXY_PATH, "proxy_end", equip, hear, forget, .process = HELPER_INIT };
