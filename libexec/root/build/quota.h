/* `disk`: a project quota on the workspace. The kernel lets no jail change a file's project. */
#pragma once

#include "libexec/root/build/jail.h"

/* Holds the workspace, open as `dir`, to `disk`. Returns 0 if its filesystem has no quotas. */
int quota_apply(const struct jail *jail, int dir, struct error *err);
