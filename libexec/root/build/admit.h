/* All that can refuse a login before anything is built, and the choice of a live jail or a new. */
#pragma once

#include "libexec/root/build/jail.h"

enum admission { ADMIT_NEW, ADMIT_JOINED, ADMIT_LATER };

/* Decides whether the login may have a jail, and finds or registers one. The policy is loaded. */
int jail_admit(struct jail *jail, struct error *err);
