/* The parts of /sys by which CUDA, NCCL and ROCm find the cards of `device = @nvidia` or `@amd`. */
#pragma once

#include "libexec/root/build/stage.h"

/* Has the host make the nodes that it would make at a card's first use. A jail could not. */
int gpus_wake(const struct policy *policy, struct error *err);

int stage_gpus(const struct stage *stage, struct error *err);
