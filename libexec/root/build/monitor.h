/* The builder's last step: it confines itself, and becomes the monitor. */
#pragma once

#include "libexec/root/build/jail.h"

/* Puts into the plan what is known before the jail is built. */
void monitor_describe_account(const struct jail *jail);

/* Returns only after a failure. */
int monitor_exec(struct jail *jail, struct error *err);

/* For a reload: compiles the policy into the plan, and writes that part where the monitor has it.
 */
int monitor_describe_policy(const struct jail *jail, struct error *err);
int monitor_write_settings(const struct jail *jail, struct error *err);
