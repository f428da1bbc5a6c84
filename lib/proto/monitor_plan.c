#include "lib/proto/monitor_plan.h"

#include <err.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/text.h"

const struct monitor_plan *monitor_plan_open(int argc, char *const *argv)
{
	const void *plan = MAP_FAILED;
	uint64_t fd;
	struct stat status;

	if (argc != 2 || geteuid() != 0 || !text_number(argv[1], &fd)) {
		warnx("this program is started by agentjail alone");
		return NULL;
	}
	errno = EINVAL;
	if (fstat((int)fd, &status) == 0 && (size_t)status.st_size >= sizeof(struct monitor_plan) &&
	    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) == 0)
		plan = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, (int)fd, 0);
	if (plan == MAP_FAILED)
		warn("open the jail's plan");
	return plan == MAP_FAILED ? NULL : plan;
}
