/* Shares on filesystems without idmapped mounts, such as NFS. A file server stands in between. */
#pragma once

#include "lib/base/error.h"
#include "lib/proto/monitor_plan.h"

/* What a jail is to get. */
struct serving {
	const char *path;
	int source; /* from share_open() */
	bool writable, keeps_reserve;
};

/* Whether a mount of `source` and all within it would refuse the ids of `userns`. */
bool share_needs_server(int source, int userns);

/*
 * Starts a server with the account's own ids, and returns a mount of what it serves. The server
 * ends with that mount or with the jail. Of the plan it takes the account, its ids and the warden.
 */
int share_serve(const struct monitor_plan *jail, const struct serving *share, struct error *err);
