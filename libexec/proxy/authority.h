/* A jail's own certificate authority. It signs one certificate, and then its key is gone. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/string_list.h"

/* Adds BRIEF_AUTHORITY and BRIEF_IDENTITY to `made`. Both are good for these hosts alone. */
int authority_make(const struct strings *hosts, struct strings *made, struct error *err);
