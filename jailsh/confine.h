/*
 * The whole of confinement. Every process in a jail descends from the one that went through this.
 */
#pragma once

#include "jailsh/jailsh.h"
#include "lib/base/error.h"

/* Takes the init through every layer. */
int confine(struct confinement *jail, struct error *err);
