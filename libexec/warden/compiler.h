/*
 * Gets a jail's seccomp filters from the store, or else compiles them in a child while the warden
 * stages the root. That takes them off the login's path, and leaves none of libseccomp's heap in
 * the warden.
 */
#pragma once

#include "lib/spawn.h"
#include "libexec/warden/jail.h"

struct compiler {
	struct helper child; /* none if the store had them */
	struct message filters;
};

int compiler_start(const struct jail *jail, struct compiler *compiler, struct error *err);

/* Waits for the three programs, and puts them among the descriptors of a plan. */
int compiler_finish(struct compiler *compiler, int *plan_fds, struct error *err);

void compiler_close(struct compiler *compiler);

#define AUTO_COMPILER __attribute__((cleanup(compiler_close)))
