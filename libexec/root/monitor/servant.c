#include "libexec/root/monitor/servant.h"

#include <signal.h>

#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/sys/loop.h"
#include "lib/sys/process.h"
#include "libexec/root/monitor/alerts.h"
#include "libexec/root/monitor/jail.h"

#define RESTART_MS 250

static void look_again_in(const struct servant *servant, uint64_t ms)
{
	for (size_t i = 0; i < servant->wanted_count; i++)
		loop_delay(servant->wanted[i], ms);
}

void servant_kill(struct servant *servant, const char *reason)
{
	if (servant->process.pid > 0)
		kill(servant->process.pid, SIGKILL);
	loop_cancel(&servant->readable);
	helper_await(&servant->process);
	servant->forget();
	look_again_in(servant, clock_ms() - servant->started_ms < RESTART_MS ? RESTART_MS : 0);
	/* One that cannot start is tried again and again, and the failure is logged once. */
	if (reason && !servant->failing)
		alerts_log(servant->end_event, json_pack("{so}", "reason", json_text(reason)),
			   NULL);
	servant->failing = reason;
}

int servant_tell(const struct servant *servant, const struct message *message, struct error *err)
{
	return message_send(servant->process.socket, message) < 0 && errno != EPIPE
		       ? fail_errno(err, "write to %s", servant->path)
		       : 0;
}

int servant_hear(struct servant *servant, int wait_ms, struct error *err)
{
	AUTO_MESSAGE struct message news = { 0 };

	if (message_expect(servant->process.socket, MSG_ANY, "it", wait_ms, &news, err) < 0)
		return errno == ETIMEDOUT && !wait_ms ? 0 : -1;
	servant->failing = servant->failing && news.type != MSG_OK;
	servant->hear(&news);
	return 0;
}

static void on_news(void *servant)
{
	struct error err;

	if (servant_hear(servant, 0, &err) < 0)
		servant_kill(servant, errno == EPIPE ? "it died" : err.text);
}

static void on_use(void *context)
{
	struct servant *servant = context;
	struct helper *process = &servant->process;
	struct error err;

	look_again_in(servant, jail_is_frozen() ? RESTART_MS : UNLIMITED);
	if (loop_is_delayed(servant->wanted[0]))
		return;
	servant->started_ms = clock_ms();
	process->pid = helper_start(servant->path, jail->fds[FD_CGROUP], -1, &process->socket);
	if ((process->pid < 0 ? fail_errno(&err, "start it") : servant->equip(&err)) < 0)
		servant_kill(servant, err.text);
	else
		servant->readable = loop_watch(process->socket, LOOP_PACED, on_news, servant);
}

void servant_start_on(struct servant *servant, int source)
{
	if (source >= 0)
		servant->wanted[servant->wanted_count++] = loop_watch(source, 0, on_use, servant);
}

void servant_stop(struct servant *servant)
{
	if (jail_is_frozen() || shutdown(servant->process.socket, SHUT_WR) < 0)
		servant_kill(servant, NULL);
}
