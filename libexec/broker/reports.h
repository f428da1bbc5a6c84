#pragma once

#include "lib/proto/broker.h"

/* Logs a refusal or a finished connection, through the warden. */
void broker_tell(uint32_t type, const struct net_event *event);
