#include "lib/store/pace.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/rate.h"
#include "lib/sys/file.h"
#include "lib/sys/lock.h"
#include "lib/sys/process.h"

#define SECOND_US ((uint64_t)1000000)

int64_t pace_take(uid_t person, const char *thing, uint32_t cost, uint32_t burst, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/%u.%s", PACES_DIR, person, thing);
	AUTO_CLOSE int fd =
		dir_ensure(RUN_DIR, 0700, err) < 0 || dir_ensure(PACES_DIR, 0700, err) < 0
			? -1
			: file_lock(path, err);
	struct rate rate = { 0 };

	if (fd < 0)
		return -1;
	if (pread(fd, &rate, sizeof(rate), 0) < 0)
		return fail_errno(err, "read %s", path);

	const uint64_t wait = rate_wait(&rate, (burst - cost) * SECOND_US, clock_us());
	if (wait)
		return (int64_t)(wait / SECOND_US + 1);
	rate_charge(&rate, cost * SECOND_US, clock_us());
	return pwrite(fd, &rate, sizeof(rate), 0) < 0 ? fail_errno(err, "write %s", path) : 0;
}
