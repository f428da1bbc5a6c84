/* The system's files: the host's, as root.list names them, or all of a `base`. */
#pragma once

#include "libexec/root/build/stage.h"

int stage_system(struct stage *stage, struct error *err);
int stage_root_user(struct stage *stage, struct error *err);
