/*
 * Compiles a jail's seccomp filters in a child, while the warden stages the root. That takes them
 * off the login's path, and leaves none of libseccomp's heap in the warden.
 */
#pragma once

#include "lib/spawn.h"
#include "libexec/warden/jail.h"

int compiler_start(const struct jail *jail, struct helper *compiler, struct error *err);

/* Waits for the three programs, and puts them among the descriptors of a plan. */
int compiler_finish(const struct helper *compiler, int *plan_fds, struct error *err);
