#include "libexec/root/monitor/refit.h"

#include "lib/base/cleanup.h"
#include "libexec/root/monitor/broker.h"
#include "libexec/root/monitor/covers.h"
#include "libexec/root/monitor/disks.h"
#include "libexec/root/monitor/grant_mounts.h"
#include "libexec/root/monitor/grants.h"
#include "libexec/root/monitor/jail.h"
#include "libexec/root/monitor/logins.h"
#include "libexec/root/monitor/notices.h"
#include "libexec/root/monitor/proxy.h"
#include "libexec/root/monitor/tasks.h"

static int obey(int builder, const struct message *order, struct pause *pause, struct error *err)
{
	if (order->type == MSG_HOLD) {
		disks_forget(NULL);
		grants_end_some(order->hold.ending, "changed");
		if (order->hold.freezes && (jail_pause(pause, err) < 0 || covers_pause() < 0))
			return -1;
		return message_send_bare(builder, MSG_OK);
	}
	if (order->slot < 0) {
		disks_add(order->fds[0], NULL);
		return 0;
	}
	if (order->slot == FD_PROXY_BRIEF)
		servant_kill(&proxy, NULL);
	close(jail->fds[order->slot]);
	return (int)pwrite(jail->fds[FD_PLAN], order->fds, sizeof(int),
			   (const char *)&jail->fds[order->slot] - (const char *)jail);
}

int refit(int policy, struct error *err)
{
	static const struct task_order limits = { TASK_LIMITS,
						  .number = LIMITS_LOWERED | LIMITS_OF_ACCOUNT };
	AUTO_HELPER struct helper builder = HELPER_INIT;
	struct pause pause = { .lock = -1 };
	struct message news = { 0 };
	int result = task_start(&builder, &(struct task_order){ TASK_REFIT, .number = policy >= 0 },
				policy, err);
	bool changed = false;

	while (result >= 0 && (result = task_hear(&builder, &news, err)) == 0 &&
	       news.type != MSG_DONE) {
		changed = true;
		result = obey(builder.socket, &news, &pause, err);
	}
	if (changed && (result < 0 || (pause.lock >= 0 && (result = covers_follow(err)) < 0)))
		jail_fail("refit_failed", "its policy cannot be kept in force", err);
	jail_resume(&pause);
	if (result < 0 || policy < 0)
		return result;
	if (news.result.number)
		servant_kill(&broker, NULL);
	broker_follow();
	logins_set_timers();
	if (task_run(&limits, NULL, err) < 0)
		return -1;
	return news.result.text[0] ? fail(err, "%s", news.result.text) : 0;
}
