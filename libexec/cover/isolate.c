#include "libexec/cover/isolate.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <malloc.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/syscall_list.h"
#include "lib/sys/installed.h"
#include "lib/sys/mounts.h"
#include "lib/sys/sandbox.h"

#define MEMORY_MAX GIB

/* A repository must be found also in a directory that the agent can enter but not list. */
static int become_agent(const struct cover_plan *plan)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	const uint32_t kept = 1U << CAP_DAC_READ_SEARCH;

	if (prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) < 0 ||
	    sandbox_take_ids(&(struct file_ids){ plan->uid, plan->gid, plan->groups,
						 plan->group_count }) < 0)
		return -1;
	return (int)syscall(SYS_capset, &header,
			    (struct __user_cap_data_struct[2]){ { kept, kept, 0 } });
}

int isolate(const struct cover_plan *plan, int mounts, struct error *err)
{
	/* As a mount of its own, it has no parent that would lead to the host's /proc. */
	AUTO_CLOSE int descriptors = mount_copy(AT_FDCWD, "/proc/self/fd", MOUNT_READ_ONLY, -1);
	struct syscall_set allowed = { 0 };

	if (syscall_list_load(installed_read, "cover", &allowed, err) < 0)
		return -1;
	/* Each further arena would reserve 64M. */
	mallopt(M_ARENA_MAX, 1);
	if (descriptors < 0 ||
	    setrlimit(RLIMIT_AS, &(struct rlimit){ MEMORY_MAX, MEMORY_MAX }) < 0 ||
	    setns(mounts, CLONE_NEWNS) < 0)
		return fail_errno(err, "leave the host's files");
	if (become_agent(plan) < 0 || sandbox_filter(&allowed, sandbox_allow_threads) < 0)
		return fail_errno(err, "give up root");
	return take_fd(&descriptors);
}
