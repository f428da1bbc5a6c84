#include "lib/store/registry_kill.h"

#include <signal.h>

#include "lib/base/cleanup.h"
#include "lib/sys/process.h"

#define KILL_WAIT_MS 3000

/* Returns 1 once the signal is sent, or 0 if the monitor is gone. */
static int signal_monitor(const struct jail_entry *jail, int number, struct error *err)
{
	AUTO_CLOSE int monitor = pidfd_open(jail->monitor, 0);
	const int problem = errno;
	struct jail_entry now = *jail;

	/* If that pid still holds the lock, the descriptor is not of a process that reused it. */
	const int alive = registry_examine(&now, err);
	if (alive <= 0)
		return alive;
	errno = problem;
	if (monitor < 0 || now.monitor != jail->monitor ||
	    (pidfd_send_signal(monitor, number, NULL, 0) < 0 && errno != ESRCH))
		return fail_errno(err, "signal the monitor of jail %s", jail->id);
	return 1;
}

int registry_kill(const struct jail_entry *jails, size_t count, bool restart, struct error *err)
{
	const int signals[] = { restart ? SIGUSR1 : SIGTERM, SIGKILL };
	size_t gone = 0;

	for (size_t round = 0; round < COUNT(signals); round++) {
		for (size_t i = gone; i < count; i++)
			if (signal_monitor(&jails[i], signals[round], err) < 0)
				return -1;
		for (const uint64_t start = clock_ms();
		     gone < count && clock_ms() - start < KILL_WAIT_MS;) {
			struct jail_entry now = jails[gone];

			if (registry_examine(&now, err) == 0)
				gone++;
			else
				usleep(2000);
		}
	}
	return gone < count ? fail(err, "the monitor of jail %s does not end", jails[gone].id) : 0;
}
