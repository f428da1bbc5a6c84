/*
 * Shows a granted path of the host at its own name in the jail. What `hide`, `read` and `write` say
 * of paths within it stays so.
 */
#pragma once

#include "libexec/root/helper/job.h"

int task_mount(const struct job *job, struct message *done, struct error *err);
