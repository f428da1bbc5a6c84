/* The workspace, `read`, `write` and `hide`: where host files and the agent's own meet. */
#pragma once

#include "libexec/root/build/stage.h"

int stage_shares(struct stage *stage, struct error *err);
int stage_ceilings(struct stage *stage, struct error *err);
int stage_hidden(struct stage *stage, struct error *err);
