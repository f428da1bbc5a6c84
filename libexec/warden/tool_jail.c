/* A warden that another has started, for one run of one tool. */
#include <fcntl.h>

#include "lib/base/cleanup.h"
#include "lib/base/quote.h"
#include "lib/base/text.h"
#include "lib/policy/tool.h"
#include "lib/proto/launch.h"
#include "lib/store/audit.h"
#include "lib/sys/lock.h"
#include "libexec/warden/serve.h"

int tool_take_call(struct jail *jail, struct message *call, struct error *err)
{
	struct tool *tool = &jail->tool;

	text_copy(jail->login.account, sizeof(jail->login.account), call->tool.account);
	text_copy(jail->login.service, sizeof(jail->login.service), "tool");
	memcpy(jail->login.source, call->tool.caller, sizeof(call->tool.caller));
	tool->confirmed = call->tool.confirmed;
	for (size_t i = 0; i < COUNT(tool->stdio); i++)
		tool->stdio[i] = take_fd(&call->fds[i]);
	return request_decode(&call->tool.request, sizeof(call->tool.request), &call->tool.request,
			      &tool->words, err);
}

/* The caller's warden has judged the call too, but the configuration may have changed since. */
int tool_load_policy(struct jail *jail, struct error *err)
{
	struct tool *tool = &jail->tool;

	if (account_load_policy(jail->login.account, &jail->account, &jail->config, &tool->caller,
				err) < 0 ||
	    tool_resolve(&jail->config, &tool->caller, &tool->words, &jail->policy, err) !=
		    TOOL_PERMITTED)
		return -1;
	if (policy_number(&jail->policy, KEY_CONFIRM) && !tool->confirmed)
		return fail(err, "%s now needs an admin's approval; run it again",
			    tool->words.item[0]);
	return 0;
}

int tool_borrow_range(struct jail *jail, struct error *err)
{
	/* It stays open, and so locked, for as long as this warden lives. */
	const int leases = open(LEASES_FILE, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);

	if (leases < 0)
		return fail_errno(err, "open %s", LEASES_FILE);
	/* From a place of chance, so that the range of a jail that is still dying is not the next.
	 */
	const unsigned long start = strtoul(jail->entry.id + JAIL_ID_LENGTH - 6, NULL, 16);
	for (unsigned long i = 0; i < TOOL_RANGES; i++) {
		const uint32_t index = (uint32_t)((start + i) % TOOL_RANGES);

		if (file_lock_byte(leases, index)) {
			jail->record.base = TOOL_RANGE_FIRST + index * RANGE_SIZE;
			return 0;
		}
	}
	close(leases);
	return fail(err, "%u tools are running on this host already", TOOL_RANGES);
}

int tool_serve(struct server *server, struct error *err)
{
	struct jail *jail = server->jail;
	struct tool *tool = &jail->tool;
	const char *program = policy_value(&jail->policy, KEY_EXEC)->text;
	AUTO_FREE char *command = text_shell_word(program);
	AUTO_MESSAGE struct message run = { .type = MSG_RUN, .fd_count = RUN_FDS };

	for (size_t i = 0; i < COUNT(tool->stdio); i++)
		run.fds[i] = take_fd(&tool->stdio[i]);
	for (size_t i = 1; i < tool->words.count; i++) {
		AUTO_FREE char *word = text_shell_word(tool->words.item[i]);

		xappend(&command, " %s", word);
	}
	run.command.length = (uint32_t)strlen(command);
	memcpy(run.command.start, command, strnlen(command, sizeof(run.command.start)));
	if ((run.fds[RUN_LAUNCH] = launch_pack(022, program, tool->words.item + 1, err)) < 0 ||
	    audit("tool", jail->entry.account, jail->entry.id,
		  json_pack("{ss ss sb}", "tool", tool->words.item[0], "caller", jail->login.source,
			    "confirmed", tool->confirmed),
		  err) < 0)
		return -1;
	server->attached = true;
	channels_adopt(server, PARENT_FD, &run);
	return 0;
}
