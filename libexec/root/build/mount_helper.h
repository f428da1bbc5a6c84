/*
 * /proc and /sys show the namespaces of whoever mounts them. So a mount helper, a child in the
 * jail's PID and network namespaces, mounts them.
 */
#pragma once

#include "libexec/root/build/stage.h"

/* Runs stage_kernel() within the jail's namespaces. */
int stage_kernel_inside(struct stage *stage, struct error *err);
