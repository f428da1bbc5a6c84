#include "libexec/warden/compiler.h"

#include <signal.h>
#include <sys/prctl.h>

#include "lib/cleanup.h"
#include "libexec/warden/filter.h"

static int compile(const struct jail *jail, int *fds, struct error *err)
{
	const bool guarded = access_guards_modes(&jail->access);

	if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) < 0)
		return fail_errno(err, "tie the compiler to the warden");
	if ((fds[FILTERS_GUARD] = filter_compile_guard(err)) < 0 ||
	    (fds[FILTERS_MODES] = filter_compile_modes(guarded, err)) < 0)
		return -1;
	return fds[FILTERS_LIST] = filter_compile_list(&jail->access.listed, guarded,
						       policy_learns(&jail->policy), err);
}

int compiler_start(const struct jail *jail, struct helper *compiler, struct error *err)
{
	if ((compiler->pid = helper_fork(-1, &compiler->socket)) < 0)
		return fail_errno(err, "start compiling the seccomp filters");
	if (compiler->pid > 0)
		return 0;

	struct message filters = { .type = MSG_FILTERS };
	if (compile(jail, filters.fds, err) < 0)
		message_send_text(PARENT_FD, MSG_REFUSED, 0, err->text);
	else if (message_send(PARENT_FD, &filters) < 0)
		message_give_up(PARENT_FD, "pass the seccomp filters to the warden");
	_exit(0);
}

int compiler_finish(const struct helper *compiler, int *plan_fds, struct error *err)
{
	AUTO_MESSAGE struct message filters = { 0 };

	if (message_expect(compiler->socket, MSG_FILTERS, "the compiler of the seccomp filters", -1,
			   &filters, err) < 0)
		return -1;
	plan_fds[PLAN_GUARD] = take_fd(&filters.fds[FILTERS_GUARD]);
	plan_fds[PLAN_MODES] = take_fd(&filters.fds[FILTERS_MODES]);
	plan_fds[PLAN_FILTER] = take_fd(&filters.fds[FILTERS_LIST]);
	return 0;
}
