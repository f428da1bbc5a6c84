/* Requests that no ceiling covered, or that a setting rules out. */
#pragma once

#include <jansson.h>

#include "lib/base/error.h"

/* Those of the last hour, from the log, each with the "setting" that would let it be asked for. */
json_t *refused_gather(struct error *err);

void refused_print(const json_t *entry);
