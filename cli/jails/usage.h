#pragma once

#include "lib/base/error.h"
#include "lib/base/json.h"

/*
 * The registry's records of the live jails, each with "frozen", "warden" and "usage". A figure that
 * the host does not keep, or that a warden does not give in time, is null.
 */
json_t *jails_with_usage(struct error *err);
