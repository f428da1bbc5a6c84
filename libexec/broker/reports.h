/* What the broker tells the warden, to be logged. */
#pragma once

#include "lib/proto/broker.h"

void reports_go_to(int socket);

/* Reports a refusal or a finished connection: at once, or if the warden is behind, in its turn. */
void broker_tell(uint32_t type, const struct net_event *event);

/* Waits until the warden has taken all of them. Returns false if `orders` is readable first. */
bool reports_send(int orders);
