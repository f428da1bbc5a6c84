/* Under `mode = learn`: notes, once each, what was let through and what was missed. */
#pragma once

#include "lib/proto/broker.h"

/* `earlier` is a file of the grants that other jails of the account have noted. */
void learn_start(int earlier);

void learn(const char *kind, const char *subject);
void learn_missing(const char *path);
void learn_connection(const struct net_event *event);
