#include "libexec/warden/compiler.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "lib/cleanup.h"
#include "libexec/warden/filter.h"
#include "libexec/warden/filter_store.h"

static int compile(const struct filter_order *order, int *fds, struct error *err)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) < 0)
		return fail_errno(err, "tie the compiler to the warden");
	if ((fds[FILTERS_GUARD] = filter_compile_guard(err)) < 0 ||
	    (fds[FILTERS_MODES] = filter_compile_modes(order->modes, err)) < 0 ||
	    (fds[FILTERS_LIST] = filter_compile_list(order, err)) < 0)
		return -1;
	/* Before they are sent, as the init then shares their offsets. */
	filter_store_keep(order, fds);
	return 0;
}

int compiler_start(const struct jail *jail, struct compiler *compiler, struct error *err)
{
	const struct access *access = &jail->access;
	struct filter_order order = { access->listed, .modes = access_guards_modes(access) };
	struct syscall_set heard = { 0 };
	struct helper *child = &compiler->child;

	deputation_list_calls(order.modes, access_guards_names(access), &heard,
			      order.mode_argument);
	heard.has[SYS_fallocate] = true;
	heard.has[SYS_openat2] = order.modes;
	for (int number = 0; number < SYSCALL_MAX; number++)
		if (heard.has[number] ||
		    (policy_learns(&jail->policy) && filter_path_argument(number) >= 0))
			order.passed.has[number] = false;

	if (filter_store_find(&order, compiler->filters.fds)) {
		compiler->filters.fd_count = FILTERS_FDS;
		return 0;
	}
	if ((child->pid = helper_fork(-1, &child->socket)) < 0)
		return fail_errno(err, "start compiling the seccomp filters");
	if (child->pid > 0)
		return 0;

	struct message filters = { .type = MSG_FILTERS };
	if (compile(&order, filters.fds, err) < 0)
		message_send_text(PARENT_FD, MSG_REFUSED, 0, err->text);
	else if (message_send(PARENT_FD, &filters) < 0)
		message_give_up(PARENT_FD, "pass the seccomp filters to the warden");
	_exit(0);
}

int compiler_finish(struct compiler *compiler, int *plan_fds, struct error *err)
{
	int *fds = compiler->filters.fds;

	if (compiler->child.pid > 0 &&
	    message_expect(compiler->child.socket, MSG_FILTERS,
			   "the compiler of the seccomp filters", -1, &compiler->filters, err) < 0)
		return -1;
	plan_fds[PLAN_GUARD] = take_fd(&fds[FILTERS_GUARD]);
	plan_fds[PLAN_MODES] = take_fd(&fds[FILTERS_MODES]);
	plan_fds[PLAN_FILTER] = take_fd(&fds[FILTERS_LIST]);
	return 0;
}

void compiler_close(struct compiler *compiler)
{
	message_close(&compiler->filters);
	helper_await(&compiler->child);
}
