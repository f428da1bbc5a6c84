#include "libexec/keeper/progress.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/proto/message.h"
#include "lib/sys/process.h"

#define PROGRESS_AFTER_MS 500
#define PROGRESS_EVERY_MS 100

void progress(const struct keeper *keeper, const char *what, size_t done, size_t total)
{
	static uint64_t next_ms;
	static bool shown;

	if (!keeper->order.progress)
		return;
	if (done == 0)
		next_ms = clock_ms() + PROGRESS_AFTER_MS;
	if (done < total ? clock_ms() < next_ms : done > total || !shown)
		return;

	AUTO_FREE char *line = xformat("%s: %zu of %zu files", what, done, total);
	shown = done < total;
	next_ms = clock_ms() + PROGRESS_EVERY_MS;
	message_send_text(PARENT_FD, MSG_NOTICE, !shown, line);
}
