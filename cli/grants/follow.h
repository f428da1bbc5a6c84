/*
 * `requests --follow` on a terminal. It runs with the caller's own rights, and starts our other
 * commands to hear of requests and to decide them.
 */
#pragma once

#include "lib/base/error.h"

/* Returns the exit status. */
int follow_requests(struct error *err);
