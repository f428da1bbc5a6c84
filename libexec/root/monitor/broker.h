/* The broker's rules come from us alone, and its reports go to the warden. */
#pragma once

#include "libexec/root/monitor/servant.h"

extern struct servant broker;

/* Returns once the broker has the rules of the live grants, or is dead. */
void broker_follow(void);
