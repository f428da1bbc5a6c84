#pragma once

#include "lib/base/error.h"

/* Sets the error from libgit2's. Returns -1. */
int fail_git(struct error *err, const char *what);
