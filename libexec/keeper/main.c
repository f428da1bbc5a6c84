#include <fcntl.h>
#include <signal.h>

#include "lib/base/report.h"
#include "lib/proto/helper.h"
#include "lib/proto/message.h"
#include "lib/proto/parent.h"
#include "lib/sys/strings_file.h"
#include "libexec/keeper/gaps.h"
#include "libexec/keeper/history.h"
#include "libexec/keeper/isolate.h"
#include "libexec/keeper/part.h"
#include "libexec/keeper/repository.h"
#include "libexec/keeper/rollback.h"
#include "libexec/keeper/snapshot.h"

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
	return keeper->only.count ? part_check(keeper, &id, err) : 0;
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
	AUTO_STRINGS struct strings paths = { 0 };
	struct error err;

	if (!helper_has_parent()) {
		report("the keeper is started by agentjail alone");
		return 2;
	}
	if (message_expect(PARENT_FD, MSG_KEEP, "its caller", -1, &order, &err) < 0 ||
	    strings_read(order.fds[0], 0, &paths) < 0)
		message_give_up(PARENT_FD, "read the keeper's order");
	message_close(&order);
	keeper.order = order.keep;
	for (size_t i = 0; i < paths.count; i++)
		strings_add(paths.item[i][0] == '/' ? &keeper.only : &keeper.scope,
			    paths.item[i] + (paths.item[i][0] == '/'));
	strings_sort(&keeper.scope);
	strings_sort(&keeper.only);
	if (isolate(&keeper.order, &err) < 0 || work(&keeper, &answer.kept, &err) < 0)
		answer.kept.problem = err;
	(void)fflush(stdout);
	if (message_send(PARENT_FD, &answer) < 0)
		message_give_up(PARENT_FD, "send the keeper's answer");
	return 0;
}
