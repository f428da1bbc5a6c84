#include "libexec/proxy/asks.h"

#include <stdlib.h>

#include "lib/base/alloc.h"
#include "lib/base/conceal.h"
#include "lib/base/text.h"

static TAILQ_HEAD(asks, ask) all = TAILQ_HEAD_INITIALIZER(all);

struct ask *ask_begin(const char *question)
{
	const struct ask *last = TAILQ_LAST(&all, asks);

	if (last && last->state == ASK_SENT)
		return NULL;

	struct ask *ask = xcalloc(1, sizeof(*ask));
	struct message message = { .type = MSG_ASK };
	char *text = message.request.text;

	text_copy(text, sizeof(message.request.text), question);
	conceal_text(text, strlen(text));
	message.request.flags = text_equal(text, question) ? 0 : ASK_MASKED;
	ask->state = message_send(PARENT_FD, &message) < 0 ? ASK_REFUSED : ASK_SENT;
	TAILQ_INSERT_TAIL(&all, ask, link);
	return ask;
}

void ask_end(struct ask *ask)
{
	/* Its first answer is still to come. */
	ask->is_abandoned = true;
	if (ask->state == ASK_SENT)
		return;
	if (ask->state == ASK_WAITING)
		message_send_text(PARENT_FD, MSG_WITHDRAW, 0, ask->news.id);
	TAILQ_REMOVE(&all, ask, link);
	free(ask);
}

void asks_hear(const struct news *news)
{
	const bool is_first = news->kind == NEWS_WAITING || !news->id[0];
	struct ask *ask;

	TAILQ_FOREACH(ask, &all, link)
	if (is_first ? ask->state == ASK_SENT
		     : ask->state == ASK_WAITING && text_equal(ask->news.id, news->id))
		break;
	if (!ask)
		return;
	ask->news = *news;
	ask->state = news->kind == NEWS_WAITING		     ? ASK_WAITING
		     : news->kind == NEWS_ENDED && !is_first ? ASK_APPROVED
							     : ASK_REFUSED;
	if (ask->is_abandoned)
		ask_end(ask);
}
