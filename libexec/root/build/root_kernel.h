/* /dev, /proc and /sys. Each is an allow-list, so what a later kernel adds stays out. */
#pragma once

#include "libexec/root/build/stage.h"

int stage_kernel(const struct stage *stage, struct error *err);
