/* Names and contents are the agent's, so all of both is escaped. */
#pragma once

#include "libexec/keeper/keeper.h"

/* Prints on stdout. */
int history(const struct keeper *keeper, struct error *err);
