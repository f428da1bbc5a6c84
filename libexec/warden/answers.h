/* Answers on the jail's socket, each a packet of JSON. docs/protocol.md has the contract. */
#pragma once

#include "lib/base/json.h"

/* Each releases its JSON. */
void answer_send(int socket, json_t *answer);
void answer_succeed(int socket, json_t *fields);

void answer_refuse(int socket, const char *reason);
