#include "lib/keeper.h"

#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/launch.h"
#include "lib/text.h"

#define HEX "0123456789abcdef"

bool keeper_is_wanted(const struct policy *policy)
{
	return policy->settings[KEY_STATE].count &&
	       policy_number(policy, KEY_WORKSPACE) == WORKSPACE_PERSISTENT;
}

bool keeper_is_midway(const char *account)
{
	AUTO_FREE char *note = xformat("%s/%s.git/%s", HISTORY_DIR, account, ROLLBACK_NOTE);

	return file_exists(note) || errno != ENOENT;
}

static int describe(const struct keeper_job *job, struct keeper_order *order, struct error *err)
{
	AUTO_FREE char *own = xformat("%s/%s", WORK_DIR, job->account->name);

	*order = (struct keeper_order){ job->task,
					job->account->uid,
					job->account->gid,
					job->base,
					job->json,
					job->progress,
					.group_count = (uint32_t)job->account->groups.count };
	memcpy(order->groups, job->account->gids, order->group_count * sizeof(gid_t));
	text_copy(order->account, sizeof(order->account), job->account->name);
	text_copy(order->cause, sizeof(order->cause), job->cause ? job->cause : "");
	if (!text_copy(order->workspace, sizeof(order->workspace),
		       job->workspace ? job->workspace : own) ||
	    !text_copy(order->revision, sizeof(order->revision),
		       job->revision ? job->revision : ""))
		return fail(err, "the revision is longer than %zu bytes",
			    sizeof(order->revision) - 1);
	return 0;
}

int keeper_start(const struct keeper_job *job, struct helper *keeper, struct error *err)
{
	const struct setting *state = &job->policy->settings[KEY_STATE];
	AUTO_MESSAGE struct message order = { .type = MSG_KEEP, .fds = { -1 }, .fd_count = 1 };
	AUTO_STRINGS struct strings paths = { 0 };

	for (size_t i = 0; i < state->count; i++)
		strings_add(&paths, state->values[i]->text);
	if (describe(job, &order.keep, err) < 0)
		return -1;
	if ((order.fds[0] = strings_pack(&paths)) < 0 ||
	    (keeper->pid = helper_start(KEEPER_PATH, -1, &keeper->socket)) < 0)
		return fail_errno(err, "start %s", KEEPER_PATH);
	/* A keeper that has gone may have left its reason. */
	if (message_send(keeper->socket, &order) < 0 && errno != EPIPE)
		return fail_errno(err, "write to the keeper");
	return 0;
}

int keeper_finish(struct helper *keeper, struct kept *kept, struct error *err)
{
	struct message answer;
	const int heard = message_expect(keeper->socket, MSG_KEPT, "the keeper", -1, &answer, err);

	helper_await(keeper);
	if (heard < 0)
		return -1;
	*kept = answer.kept;
	/* The keeper has read the agent's files, and these are shown as they are. */
	kept->commit[strspn(kept->commit, HEX)] = kept->before[strspn(kept->before, HEX)] = '\0';
	return kept->problem.text[0] ? fail(err, "%s", kept->problem.text) : 0;
}

int keeper_run(const struct keeper_job *job, struct kept *kept, struct error *err)
{
	AUTO_HELPER struct helper keeper = HELPER_INIT;

	return keeper_start(job, &keeper, err) < 0 ? -1 : keeper_finish(&keeper, kept, err);
}
