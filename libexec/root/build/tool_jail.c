#include "libexec/root/build/tool_jail.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/text.h"
#include "lib/policy/tool.h"
#include "lib/proto/launch.h"
#include "lib/proto/message.h"
#include "lib/store/account_policy.h"
#include "lib/store/audit.h"
#include "lib/sys/lock.h"
#include "lib/sys/process.h"
#include "lib/sys/sandbox.h"
#include "lib/sys/spawn.h"

/* The patterns are matched in a child without root. Returns as tool_find_refused(), or -1. */
static int find_refused(const struct jail *jail, struct error *err)
{
	const pid_t child = fork();
	int status = 0;

	if (child == 0) {
		closefrom(0);
		_exit(sandbox_become(NOBODY_ID, NOBODY_ID) < 0
			      ? UINT8_MAX
			      : (int)tool_find_refused(&jail->policy, &jail->tool.words));
	}
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return fail_errno(err, "check the tool's arguments");
	return (size_t)shell_status(status) < MIN(jail->tool.words.count, TOOL_ARGUMENTS_MAX + 2)
		       ? shell_status(status)
		       : fail(err, "the tool's arguments could not be checked");
}

/* Returns an enum tool_verdict, or -1. `err` says why unless the call is permitted. */
static int decide(struct jail *jail, struct error *err)
{
	struct tool *tool = &jail->tool;
	const char *name = tool->words.count ? tool->words.item[0] : "";

	if (account_load_policy(jail->login.account, &jail->account, &jail->config, &tool->caller,
				err) < 0)
		return -1;
	if (tool_check_name(&tool->caller, name, err) < 0)
		return TOOL_UNLISTED;

	const int refused =
		policy_resolve_tool(&jail->config, &tool->caller, name, &jail->policy, err) < 0
			? -1
			: find_refused(jail, err);
	if (refused > 0) {
		tool_refuse(&jail->policy, name, tool->words.item[refused], err);
		return TOOL_WRONG_ARGUMENTS;
	}
	return refused < 0					     ? -1
	       : jail_setting(jail, KEY_CONFIRM) && !tool->confirmed ? TOOL_NEEDS_APPROVAL
								     : TOOL_PERMITTED;
}

int tool_judge(struct jail *jail, const struct tool_call *call, struct error *err)
{
	struct message verdict = { .type = MSG_TOOL_VERDICT };

	text_copy(jail->login.account, sizeof(jail->login.account), call->account);
	text_copy(jail->login.service, sizeof(jail->login.service), "tool");
	text_copy(jail->login.source, sizeof(jail->login.source), call->caller);
	jail->tool.confirmed = call->confirmed;
	for (size_t at = 0; jail->tool.words.count < call->word_count && at < sizeof(call->words);
	     at += strlen(call->words + at) + 1)
		strings_add(&jail->tool.words, call->words + at);
	err->text[0] = '\0';

	const int decided = decide(jail, err);
	if (decided < 0)
		return -1;
	verdict.news.number = (uint32_t)decided;
	text_copy(verdict.news.text, sizeof(verdict.news.text), err->text);
	return message_send(PARENT_FD, &verdict) < 0 ? fail_errno(err, "answer the tool's caller")
						     : decided == TOOL_PERMITTED;
}

int tool_borrow_range(struct jail *jail, struct error *err)
{
	const int leases = jail->fds[FD_LEASE] =
		open(LEASES_FILE, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);

	if (leases < 0)
		return fail_errno(err, "open %s", LEASES_FILE);

	/*
	 * Start at a random offset, so that the range of a jail that is still dying is rarely next.
	 */
	const unsigned long start = strtoul(jail->entry.id + JAIL_ID_LENGTH - 6, NULL, 16);
	for (unsigned long i = 0; i < TOOL_RANGES; i++) {
		const uint32_t index = (uint32_t)((start + i) % TOOL_RANGES);

		if (file_lock_byte(leases, index)) {
			jail->record.base = TOOL_RANGE_FIRST + index * RANGE_SIZE;
			return 0;
		}
	}
	return fail(err, "%u tools are running on this host already", TOOL_RANGES);
}

int tool_prepare(struct jail *jail, struct error *err)
{
	const struct tool *tool = &jail->tool;

	jail->warden_fds[WARDEN_CALLER] = PARENT_FD;
	jail->warden_fds[WARDEN_LAUNCH] = launch_pack(
		022, policy_value(&jail->policy, KEY_EXEC)->text, tool->words.item + 1, err);
	if (jail->warden_fds[WARDEN_LAUNCH] < 0)
		return -1;
	return audit("tool", jail->entry.account, jail->entry.id,
		     json_pack("{ss ss sb}", "tool", tool->words.item[0], "caller",
			       jail->login.source, "confirmed", tool->confirmed),
		     err);
}
