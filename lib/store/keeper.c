#include "lib/store/keeper.h"

#include <signal.h>
#include <sys/prctl.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/text.h"
#include "lib/proto/message.h"
#include "lib/store/registry.h"
#include "lib/sys/file.h"
#include "lib/sys/file_replace.h"
#include "lib/sys/freezer.h"
#include "lib/sys/presence.h"
#include "lib/sys/strings_file.h"

#define PAUSE_MS 20000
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

static int start(const struct keeper_job *job, int output, struct helper *keeper, struct error *err)
{
	const struct setting *state = &job->policy->settings[KEY_STATE];
	AUTO_MESSAGE struct message order = { .type = MSG_KEEP, .fds = { -1 }, .fd_count = 1 };
	AUTO_STRINGS struct strings paths = { 0 };

	for (size_t i = 0; i < state->count; i++)
		strings_add(&paths, state->values[i]->text);
	for (size_t i = 0; job->only && i < job->only->count; i++)
		strings_take(&paths, xformat("/%s", job->only->item[i]));
	if (describe(job, &order.keep, err) < 0)
		return -1;
	if ((order.fds[0] = strings_pack(&paths)) < 0 ||
	    (keeper->pid = helper_start(KEEPER_PATH, -1, output, &keeper->socket)) < 0)
		return fail_errno(err, "start %s", KEEPER_PATH);
	/* If the keeper has exited, its error may still be there to read. */
	if (message_send(keeper->socket, &order) < 0 && errno != EPIPE)
		return fail_errno(err, "write to the keeper");
	return 0;
}

int keeper_start(const struct keeper_job *job, struct helper *keeper, struct error *err)
{
	return start(job, -1, keeper, err);
}

/* As message_expect(), and shows the progress that comes first. */
static int expect(int keeper, uint32_t type, int timeout_ms, struct message *answer,
		  struct error *err)
{
	while (message_expect(keeper, type, "the keeper", timeout_ms, answer, err) < 0) {
		if (answer->type != MSG_NOTICE)
			return -1;
		fail(err, "%s", answer->text.text);
		(void)fprintf(stderr, "\r%s%s", err->text, answer->channel ? "\n" : "");
	}
	return 0;
}

/*
 * Pauses the account's jails until the keeper has read the files. Had we died meanwhile, they would
 * stay frozen, so signals wait, also the one for our parent's death.
 */
static int hold_still(const char *account, int keeper, struct error *err)
{
	AUTO_REGISTRY struct registry registry = REGISTRY_INIT;
	int result = registry_list(account, &registry, err);
	AUTO_FREE struct pause *pauses = xcalloc(registry.count, sizeof(*pauses));
	struct message resume;
	const pid_t parent = getppid();
	sigset_t all, saved;
	int on_death = 0;

	prctl(PR_GET_PDEATHSIG, &on_death, 0, 0, 0);
	prctl(PR_SET_PDEATHSIG, 0, 0, 0, 0);
	sigfillset(&all);
	sigdelset(&all, SIGRTMIN); /* it ends a wait for a lock */
	sigprocmask(SIG_BLOCK, &all, &saved);
	for (size_t i = 0; i < registry.count; i++) {
		AUTO_FREE char *cgroup = cgroup_path(CGROUP_JAIL, account, registry.jails[i].id);

		pauses[i].lock = -1;
		/* A jail without a cgroup has not run anything yet, or has ended. */
		if (result == 0 &&
		    cgroup_pause(account, registry.jails[i].id, &pauses[i], err) < 0 &&
		    file_exists(cgroup))
			result = -1;
	}
	if (result == 0 && message_send_bare(keeper, MSG_OK) < 0)
		result = fail_errno(err, "answer the keeper");
	if (result == 0)
		result = expect(keeper, MSG_RESUME, PAUSE_MS, &resume, err);
	for (size_t i = 0; i < registry.count; i++)
		cgroup_resume(account, registry.jails[i].id, &pauses[i]);
	if (on_death && (prctl(PR_SET_PDEATHSIG, on_death, 0, 0, 0) < 0 || getppid() != parent))
		_exit(1);
	sigprocmask(SIG_SETMASK, &saved, NULL);
	return result;
}

static int hear_out(const char *account, int keeper, struct message *answer, struct error *err)
{
	while (expect(keeper, MSG_KEPT, -1, answer, err) < 0) {
		if (answer->type != MSG_PAUSE)
			return -1;
		answer->type = 0;
		if (hold_still(account, keeper, err) < 0)
			return -1;
	}
	return 0;
}

void keeper_note(const char *account, const struct kept *kept, const struct error *failure)
{
	AUTO_FREE char *path = xformat("%s/%s", STATE_PROBLEMS_DIR, account);
	AUTO_FREE char *before = keeper_problem(account);
	AUTO_FREE char *text = failure ? xformat("the last snapshot failed: %s", failure->text)
				       : xstrdup(kept->left_out.text);
	struct error ignored;

	if (!text[0])
		unlink(path);
	else if (!(before && text_equal(before, text)) &&
		 dir_ensure(STATE_PROBLEMS_DIR, 0700, &ignored) == 0)
		file_replace(path, text, 0600, &ignored);
}

char *keeper_problem(const char *account)
{
	AUTO_FREE char *path = xformat("%s/%s", STATE_PROBLEMS_DIR, account);
	char *text = file_read(AT_FDCWD, path);

	return text || errno == ENOENT ? text : xformat("read %s: %s", path, strerror(errno));
}

int keeper_finish(const char *account, struct helper *keeper, struct kept *kept, struct error *err)
{
	struct message answer = { 0 };
	const int heard = hear_out(account, keeper->socket, &answer, err);

	helper_await(keeper);
	if (heard < 0)
		return -1;
	*kept = answer.kept;
	/* The keeper has read the agent's files, and these are shown as they are. */
	kept->commit[strspn(kept->commit, HEX)] = kept->before[strspn(kept->before, HEX)] = '\0';
	error_set(&kept->left_out, 0, "%s", answer.kept.left_out.text);
	return kept->problem.text[0] ? fail(err, "%s", kept->problem.text) : 0;
}

/* The keeper has read the agent's files, so nothing that it prints may steer a terminal. */
static void show_output(FILE *from)
{
	AUTO_FREE char *line = NULL;
	size_t room = 0;

	for (ssize_t length; (length = getline(&line, &room, from)) > 0;) {
		for (size_t at = 0, size; at < (size_t)length; at += size ? size : 1)
			if (!(size = text_printable(line + at, (size_t)length - at)) &&
			    line[at] != '\n')
				line[at] = '?';
		(void)fputs(line, stdout);
	}
	(void)fclose(from);
}

int keeper_run(const struct keeper_job *job, struct kept *kept, struct error *err)
{
	AUTO_HELPER struct helper keeper = HELPER_INIT;
	int ends[2] = { -1, -1 };
	FILE *output = NULL;

	if (job->task == KEEPER_HISTORY &&
	    (pipe2(ends, O_CLOEXEC) < 0 || !(output = fdopen(ends[0], "r"))))
		return fail_errno(err, "make a pipe for the keeper");

	const int started = start(job, ends[1], &keeper, err);
	close_fd(&ends[1]);
	if (output && started < 0)
		(void)fclose(output);
	else if (output)
		show_output(output);
	return started < 0 ? -1 : keeper_finish(job->account->name, &keeper, kept, err);
}
