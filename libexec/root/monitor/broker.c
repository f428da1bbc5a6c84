#include "libexec/root/monitor/broker.h"

#include "lib/base/cleanup.h"
#include "lib/sys/process.h"
#include "libexec/root/monitor/jail.h"
#include "libexec/root/monitor/tasks.h"

#define ANSWER_MS 2000

static int root = -1;
static unsigned unanswered; /* sets of rules */

/* The broker sees only copies of these files. Any change to one moves its ctime. */
static int refresh_files(struct error *err)
{
	static const char *const files[] = BROKER_HOST_FILES;
	static uint64_t copied;
	AUTO_HELPER struct helper helper = HELPER_INIT;
	struct message done = { 0 };
	uint64_t stamp = 0;
	struct stat status;

	for (size_t i = 0; i < COUNT(files); i++)
		if (stat(files[i], &status) == 0)
			stamp += (uint64_t)status.st_ctim.tv_sec * 1000000000 +
				 (uint64_t)status.st_ctim.tv_nsec;
	if (root >= 0 && stamp == copied)
		return 0;
	if (task_start(&helper, &(struct task_order){ TASK_BROKER_FILES, .number = root >= 0 },
		       root, err) < 0 ||
	    task_hear(&helper, &done, err) < 0)
		return -1;
	close_fd(&root);
	root = done.fds[0];
	copied = stamp;
	return 0;
}

static void hear(const struct message *news)
{
	struct error ignored;

	if (news->type == MSG_ACTIVE)
		refresh_files(&ignored);
	unanswered -= news->type == MSG_OK && unanswered;
}

static int send_rules(struct error *err)
{
	AUTO_MESSAGE struct message rules = { 0 };

	if (task_run(&(struct task_order){ .task = TASK_NET_RULES }, &rules, err) < 0)
		return -1;
	rules.type = MSG_RULES;
	rules.bandwidth = rules.result.number;
	unanswered++;
	return servant_tell(&broker, &rules, err);
}

static int equip(struct error *err)
{
	const int *fds = jail->fds;

	if (refresh_files(err) < 0)
		return -1;

	const struct message link = { .type = MSG_LINK, .fds = { fds[FD_BROKER_LINK] } };
	const struct message plan = { .type = MSG_BROKER,
				      .broker = jail->broker,
				      .fds = { root, fds[FD_RESOLVER], fds[FD_LISTENER],
					       fds[FD_NAMES], fds[FD_GATE_PORTS],
					       fds[FD_REPORTS] } };
	if (servant_tell(&broker, &plan, err) < 0 ||
	    (link.fds[0] >= 0 && servant_tell(&broker, &link, err) < 0))
		return -1;
	return send_rules(err);
}

static void forget(void)
{
	close_fd(&root);
	unanswered = 0;
}

struct servant broker = { BROKER_PATH, "broker_end", equip, hear, forget, .process = HELPER_INIT };

void broker_follow(void)
{
	struct error err = { "it could not take new rules" };

	if (broker.process.pid <= 0)
		return;

	int result = jail_is_frozen() ? -1 : send_rules(&err);
	for (const uint64_t deadline = clock_ms() + ANSWER_MS; result == 0 && unanswered;)
		result = clock_ms() >= deadline ? fail(&err, "it did not answer")
						: servant_hear(&broker, ANSWER_MS, &err);
	if (result < 0)
		servant_kill(&broker, err.text);
}
