/* Finds and kills the processes that keep what a grant gave, once it has ended. */
#pragma once

#include "libexec/root/helper/job.h"

/* Kills those that use one of the granted mounts. It may miss some; the unmount is the proof. */
int holders_kill(const struct job *job, const struct piece *pieces, size_t count);

/*
 * Gets the jail under its memory limit, largest process first. Left to itself, the kernel does not
 * wait for one victim to die before it takes the next, which may be the init.
 */
int holders_shrink(const struct job *job);
