#include "libexec/root/monitor/notices.h"

#include <poll.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/sys/loop.h"
#include "libexec/root/monitor/jail.h"

void notice_send(const struct message *notice)
{
	if (message_send(jail->fds[FD_NOTICES], notice) < 0)
		loop_end(errno == EPIPE ? "warden_died" : "error");
}

int news_send(int socket, const char *id, enum news_kind kind, uint32_t number, const char *text)
{
	struct message notice = { .type = MSG_NEWS, .news = { .kind = kind, .number = number } };

	text_copy(notice.news.id, sizeof(notice.news.id), id);
	text_copy(notice.news.text, sizeof(notice.news.text), text);
	return message_send(socket, &notice);
}

void notice_news(const char *id, enum news_kind kind, uint32_t number, const char *text)
{
	if (news_send(jail->fds[FD_NOTICES], id, kind, number, text) < 0)
		loop_end(errno == EPIPE ? "warden_died" : "error");
}

/* The kernel calls a socket writable while three quarters of its buffer are free. */
bool notices_have_room(void)
{
	return poll(&(struct pollfd){ jail->fds[FD_NOTICES], POLLOUT, 0 }, 1, 0) != 0;
}

void jail_fail(const char *reason, const char *since, const struct error *cause)
{
	AUTO_FREE char *line = xformat("the jail ends, since %s: %s", since, cause->text);

	jail_log("refusal", json_pack("{so}", "reason", json_text(line)), NULL);
	notice_news("", NEWS_ENDED, 0, line);
	loop_end(reason);
}
