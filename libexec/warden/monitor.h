/* Asking the monitor. A unit test links a fake one in the place of monitor.c. */
#pragma once

#include "lib/proto/message.h"

void monitor_connect(int operations, int answers);

/* Sends an operation and waits for its answer, which may be NULL. A refusal becomes the error. */
int monitor_ask(enum operation_number number, const void *body, size_t size, struct message *answer,
		struct error *err);
