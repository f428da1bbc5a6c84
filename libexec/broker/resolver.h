/* The jail's name server. Nothing of a query leaves it but a name that the rules allow. */
#pragma once

#include "libexec/broker/broker.h"

/* Answers the jail's DNS queries. */
int resolver_start(const struct broker *broker, int socket);
