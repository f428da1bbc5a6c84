/* The file in which a system has all the authorities that it trusts for TLS. */
#pragma once

#include "lib/base/error.h"

/* Where distributions keep it. The last is NULL. */
extern const char *const bundle_paths[];

/* The host's. Allocated. */
char *bundle_read(struct error *err);

/* A text that changes when that does. Allocated. */
char *bundle_stamp(void);
