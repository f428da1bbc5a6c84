/* From a confined child of the init to the agent's command, set up as sshd would have it. */
#pragma once

#include "jailsh/jailsh.h"
#include "lib/proto/message.h"

/* In a child of the init: becomes the command that MSG_RUN asks for. */
__attribute__((noreturn)) void command_exec(const struct confinement *jail,
					    const struct message *run);
