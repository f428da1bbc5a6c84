/* Catches a quoted list of paths that would read as one path. */
#pragma once

#include "lib/policy/config.h"

/* Blames each value that reads as several paths, unless the host has a directory of that name. */
int config_check_paths(struct config *config, struct error *err);
