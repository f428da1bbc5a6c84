#include <signal.h>

#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/launch.h"
#include "lib/process.h"
#include "lib/text.h"
#include "libexec/keeper/keeper.h"

#define PROGRESS_AFTER_MS 500
#define PROGRESS_EVERY_MS 100

int fail_git(struct error *err, const char *what)
{
	const git_error *last = git_error_last();

	return fail(err, "%s: %s", what, last ? last->message : "libgit2 gives no reason");
}

void progress(const struct keeper *keeper, const char *what, size_t done, size_t total)
{
	static uint64_t next_ms;
	static bool shown;

	if (!keeper->order.progress)
		return;
	if (done == 0)
		next_ms = clock_ms() + PROGRESS_AFTER_MS;
	if (done < total && clock_ms() >= next_ms) {
		(void)fprintf(stderr, "\r%s: %zu of %zu files", what, done, total);
		next_ms = clock_ms() + PROGRESS_EVERY_MS;
		shown = true;
	} else if (done == total && shown) {
		(void)fprintf(stderr, "\r%s: %zu of %zu files\n", what, done, total);
		shown = false;
	}
}

static int take_snapshot(const struct keeper *keeper, struct kept *kept, struct error *err)
{
	AUTO_ENTRIES struct entries entries = { 0 };
	git_oid head;
	const int committed =
		snapshot(keeper, &keeper->scope, keeper->order.cause, false, &head, &entries, err);

	kept->changed = committed > 0;
	gaps_describe(&entries, &kept->left_out);
	if (committed >= 0)
		git_oid_tostr(kept->commit, sizeof(kept->commit), &head);
	return committed;
}

static int resolve(const struct keeper *keeper, struct kept *kept, struct error *err)
{
	git_oid id;

	if (repository_resolve(keeper->git, keeper->order.revision, &id, err) < 0)
		return -1;
	git_oid_tostr(kept->commit, sizeof(kept->commit), &id);
	return 0;
}

static int work(struct keeper *keeper, struct kept *kept, struct error *err)
{
	const enum keeper_task task = keeper->order.task;

	if (repository_open(keeper, err) < 0)
		return -1;
	if (task == KEEPER_HISTORY)
		return history(keeper, err);
	if (task == KEEPER_RESOLVE)
		return resolve(keeper, kept, err);
	if (task == KEEPER_RESTART)
		rollback_forget();
	if (task == KEEPER_RESTORE)
		return restore(keeper, kept, err);

	const int resumed = rollback_resume(keeper, kept, err);
	if (resumed != 0)
		return resumed;
	return task == KEEPER_ROLLBACK ? rollback(keeper, kept, err)
				       : take_snapshot(keeper, kept, err);
}

int main(void)
{
	static struct keeper keeper;
	static struct message order, answer = { .type = MSG_KEPT };
	struct error err;

	if (geteuid() != 0 || fcntl(PARENT_FD, F_GETFD) < 0) {
		report("the keeper is started by agentjail and the warden alone");
		return 2;
	}
	if (message_expect(PARENT_FD, MSG_KEEP, "its caller", -1, &order, &err) < 0 ||
	    strings_read(order.fds[0], 0, &keeper.scope) < 0)
		message_give_up(PARENT_FD, "read the keeper's order");
	message_close(&order);
	keeper.order = order.keep;
	strings_sort(&keeper.scope);
	if (isolate(&keeper.order, &err) < 0 || work(&keeper, &answer.kept, &err) < 0)
		answer.kept.problem = err;
	(void)fflush(stdout);
	if (message_send(PARENT_FD, &answer) < 0)
		message_give_up(PARENT_FD, "send the keeper's answer");
	return 0;
}
