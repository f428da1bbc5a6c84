/*
 * Shows a granted path of the host at its own name in the jail. What `hide`, `read` and `write` say
 * of paths within it stays so.
 */
#pragma once

#include "libexec/root/helper/job.h"

int task_mount(const struct job *job, struct message *done, struct error *err);

/* Gives the coverer a view of all that the host has at `path`, which is open as `top`. */
int view_add(const struct job *job, int top, const char *path, struct error *err);
