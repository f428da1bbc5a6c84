/*
 * A connection from the jail. The server is dialled at once and may speak at once; what the agent
 * sends waits until its first bytes have been judged. One to a host with a credential is handed to
 * the credential proxy instead, which has us dial for it.
 */
#pragma once

#include "libexec/broker/broker.h"

/* Takes the jail's connections. */
int connections_start(const struct broker *broker, int listener);

/* Resets those that the rules no longer allow, or all. */
void connections_review(bool all);
