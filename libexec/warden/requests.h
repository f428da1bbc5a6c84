/* The jail's socket, and the admin's questions. docs/protocol.md has the contract. */
#pragma once

#include "lib/base/json.h"
#include "lib/proto/message.h"

struct requests_setup {
	const char *account, *jail;
	shipped_reader *shipped;
	void (*catch_up)(void); /* as for the channels */
	void (*hear_monitor)(void);
	json_t *(*usage)(void); /* of the network */
};

void requests_start(const struct requests_setup *setup);

/* Takes over a connection. */
void requests_add(int socket);

/* What has become of a request: MSG_NEWS, MSG_GRANTED or MSG_TOOL_READY. */
void requests_hear(struct message *notice);

void requests_answer_admin(int socket, struct request *request);
