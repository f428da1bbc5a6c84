/* The builder's last step: it confines itself, and becomes the monitor. */
#pragma once

#include "libexec/root/build/jail.h"

/* Returns only after a failure. */
int monitor_exec(struct jail *jail, struct error *err);
