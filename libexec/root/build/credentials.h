/* Which credentials a jail has, and what its monitor, its proxy and its commands are told. */
#pragma once

#include "libexec/root/build/jail.h"

/* Sets jail->credentials to those of its listing that it was built for. */
void credentials_choose(struct jail *jail);

/* The stand-ins, and the variables by which programs find the jail's authority. */
void credentials_add_variables(const struct jail *jail, struct strings *variables);

/* Makes the monitor's files. In a live jail, the proxy's stays if it would be the same. */
int credentials_hand_on(struct jail *jail, struct error *err);
