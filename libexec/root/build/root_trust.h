/* Has the programs of a jail with credentials trust its authority, beside all that they did. */
#pragma once

#include "libexec/root/build/stage.h"

/* Has the authority made, and writes the jail's bundles. */
int stage_trust(struct stage *stage, struct error *err);

/* For a live jail: writes them again if the host's has changed. A failure is tried again. */
void trust_follow(struct stage *stage);
