#include "libexec/broker/isolate.h"

#include <linux/netlink.h>
#include <malloc.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/syscall_list.h"
#include "lib/sys/installed.h"
#include "lib/sys/sandbox.h"

#define BASE_MEMORY (96 * MIB)
#define MEMORY_PER_CONNECTION (4 * KIB)
#define BASE_FILES 512
#define FILES_PER_CONNECTION 6 /* two sockets, and two pipes while both sides are slow */

static int set_limits(const struct broker_plan *plan)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) < 0)
		return -1;

	const uint64_t most = MIN(plan->max_connections, files.rlim_max / 2);
	const rlim_t memory = BASE_MEMORY + most * MEMORY_PER_CONNECTION;
	files.rlim_cur = files.rlim_max =
		MIN(files.rlim_max, BASE_FILES + most * FILES_PER_CONNECTION);
	/* Each further arena would reserve 64M. */
	mallopt(M_ARENA_MAX, 1);
	return setrlimit(RLIMIT_NOFILE, &files) < 0
		       ? -1
		       : setrlimit(RLIMIT_AS, &(struct rlimit){ memory, memory });
}

#define MASKED(index, mask, value)                                                                 \
	(struct scmp_arg_cmp)                                                                      \
	{                                                                                          \
		index, SCMP_CMP_MASKED_EQ, mask, value                                             \
	}
#define IS(index, value) MASKED(index, UINT32_MAX, value)

/* Threads but no process, TCP and UDP but no other socket, and no new code. */
static int allow_with_care(scmp_filter_ctx filter)
{
	const struct {
		const char *call;
		unsigned count;
		struct scmp_arg_cmp tests[2];
	} calls[] = {
		{ "socket", 2, { IS(0, AF_INET), IS(2, 0) } },
		{ "socket", 2, { IS(0, AF_INET6), IS(2, 0) } },
		{ "socket", 2, { IS(0, AF_NETLINK), IS(2, NETLINK_ROUTE) } },
		{ "ioctl", 1, { IS(1, FIONREAD) } },
		{ "mmap", 1, { MASKED(2, PROT_EXEC, 0) } },
		{ "mprotect", 1, { MASKED(2, PROT_EXEC, 0) } },
	};
	int result = sandbox_allow_threads(filter);

	for (size_t i = 0; result == 0 && i < COUNT(calls); i++)
		result = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW,
						syscall_number(calls[i].call), calls[i].count,
						calls[i].tests);
	return result;
}

int isolate(const struct broker_plan *plan, int root, struct error *err)
{
	struct syscall_set allowed = { 0 };

	if (syscall_list_load(installed_read, "broker", &allowed, err) < 0)
		return -1;
	if (set_limits(plan) < 0)
		return fail_errno(err, "set limits");

	if (sandbox_enter_root(root) < 0)
		return fail_errno(err, "leave the host's files");
	if (sandbox_become(plan->id, plan->id) < 0)
		return fail_errno(err, "give up root");
	if (sandbox_filter(&allowed, allow_with_care) < 0)
		return fail_errno(err, "load seccomp");
	return 0;
}
