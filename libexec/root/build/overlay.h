/* The overlays through which a jail sees system directories: one for each host mount. */
#pragma once

#include "libexec/root/build/stage.h"

#define LAYERS "/layers" /* their directory in the scratch space */

struct overlays {
	const struct stage *stage;
	int userns;
	struct strings mount_points; /* overlay N is of the Nth of these */
};

/* A bind mount of the host directory `real`, as the overlay of its mount has it. */
int overlay_copy(struct overlays *overlays, const char *real);

/* A read-only bind mount in which root's files show as root's, or failing that as nobody's. */
int overlay_copy_bare(const struct overlays *overlays, const char *real);
