/* What each task of the helper is given. It fills in its answer, MSG_DONE. */
#pragma once

#include "lib/policy/access.h"
#include "lib/proto/message.h"
#include "lib/proto/monitor_plan.h"
#include "lib/store/registry.h"
#include "lib/sys/jail_mounts.h"

struct job {
	const struct monitor_plan *plan;
	struct access *access; /* with the live grants */
	struct jail_entry entry;
	struct jail_mounts mounts;
	struct task_order order;
	int file;
};

/* Sends a descriptor with the answer. Fails with "WHAT: errno's text" if that is -1. */
static inline int give_file(struct message *done, int file, const char *what, struct error *err)
{
	done->type = MSG_DONE_FILE;
	done->fds[0] = file;
	return file < 0 ? fail_errno(err, "%s", what) : 0;
}
