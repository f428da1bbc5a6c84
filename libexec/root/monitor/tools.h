/*
 * Starts a builder for each run of a tool. That judges the call by the configuration as it is now.
 */
#pragma once

#include "lib/proto/operation.h"

int tools_request(const struct request_order *order, const char *id, const char *approver,
		  struct error *err);
