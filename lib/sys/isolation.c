#include "lib/sys/isolation.h"

#include <jansson.h>
#include <malloc.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "lib/base/layout.h"
#include "lib/base/syscall_list.h"
#include "lib/sys/installed.h"
#include "lib/sys/sandbox.h"

/* Memory, but no new code. */
static int allow_with_care(void *filter)
{
	return seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(mmap), 1,
				SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0));
}

int isolate_as(uid_t id, const char *list, rlim_t memory, struct error *err)
{
	struct syscall_set allowed = { 0 };

	if (syscall_list_load(installed_read, list, &allowed, err) < 0)
		return -1;
	/* These two would read /dev/urandom and /etc/localtime later. */
	json_object_seed(0);
	tzset();
	if (setrlimit(RLIMIT_AS, &(struct rlimit){ memory, memory }) < 0 || chroot(STAGE_DIR) < 0 ||
	    chdir("/") < 0)
		return fail_errno(err, "leave the host's files");
	if (sandbox_become(id, id) < 0)
		return fail_errno(err, "give up root");
	if (sandbox_filter(&allowed, allow_with_care) < 0)
		return fail_errno(err, "load the %s's seccomp filter", list);
	malloc_trim(0);
	return 0;
}
