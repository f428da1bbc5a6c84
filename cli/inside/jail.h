#pragma once

#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/registry.h"

/* What the warden wrote down about this jail. */
static inline json_t *jail_read_status(struct error *err)
{
	AUTO_CLOSE int fd = open(STATUS_FILE, O_RDONLY | O_CLOEXEC);

	return json_read_versioned(fd, STATUS_FILE, JAIL_RECORD_VERSION, err);
}
