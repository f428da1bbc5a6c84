/* The init's first work, as the root of its user namespace, while the builder stages the jail. */
#pragma once

#include "lib/base/error.h"

/* Does what must be done from within the new namespaces. */
int prepare_namespaces(struct error *err);
