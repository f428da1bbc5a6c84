#pragma once

#include "libexec/keeper/keeper.h"

/* On a terminal, shows how far a long step has come. */
void progress(const struct keeper *keeper, const char *what, size_t done, size_t total);
