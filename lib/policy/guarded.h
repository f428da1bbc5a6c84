/* The host paths that no share may touch. */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"

struct guarded {
	const char *path;
	bool readable; /* a read-only share may have it */
	const char *what;
};

/* Ends with an entry whose path is NULL. */
extern const struct guarded guarded_paths[];

/* Fails, since `path` overlaps `other`, which is `what`. */
int share_refuse(const char *path, const char *other, const char *what, struct error *err);

/* Refuses a normalised path that contains, or lies within, something that no agent may reach. */
int share_check_name(const char *path, bool writable, struct error *err);
