/* Whether a git is new enough for `agentjail project`. */
#pragma once

#include "lib/base/error.h"

/* `said` is what "git version" has printed. */
int git_check_version(const char *said, struct error *err);
