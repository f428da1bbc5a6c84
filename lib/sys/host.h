/* What this host offers. */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"
#include "lib/sys/mac.h"

/* Those that a limit can need. */
#define CONTROLLERS                                                                                \
	{                                                                                          \
		"memory", "pids", "cpu", "io"                                                      \
	}

#define LANDLOCK_HAS_SCOPES 6 /* from this ABI */
#define LANDLOCK_HAS_LOGS 7

struct host {
	const char *cgroup_root; /* NULL without cgroup v2 */
	char controllers[256];	 /* with a space before and after each */
	bool systemd;
	int landlock_abi; /* 0 without Landlock */
	bool bpf_lsm;
	enum mac mac;
	bool mac_enforcing; /* false for permissive SELinux */
	bool mac_loaded;    /* our policy, in enforcing mode */
	struct error doubt; /* not empty if no jail can be built, or a layer that seems missing may
			       be there */
};

void host_probe(struct host *host);

bool host_has_controller(const struct host *host, const char *name);

/* May take milliseconds, so only those ask who want the watch. */
bool host_can_watch(const struct host *host);

/* For a host that cannot. */
const char *host_watch_needs(void);
