/* The rule in sudoers by which the configuration's owners reach the owner program. */
#pragma once

#include <stddef.h>

#include "lib/base/error.h"

/* Brings the rule up to date, and says so. Returns how many files that changed. */
size_t sudo_rule_follow(void);

/* Fails unless the rule is up to date, and sudo is there to read it. */
int sudo_rule_check(struct error *err);
