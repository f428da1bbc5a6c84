/* The order in which a jail is built. */
#pragma once

#include "libexec/root/build/jail.h"

/* Makes the jail, up to a confined init and a sandboxed warden. */
int jail_build(struct jail *jail, struct error *err);
