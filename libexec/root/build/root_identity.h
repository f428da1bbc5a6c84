/* The generated files in /etc: who the agent is and what the jail is called, and nothing more. */
#pragma once

#include "libexec/root/build/stage.h"

int stage_identity(struct stage *stage, struct error *err);
