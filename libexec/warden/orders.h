/*
 * Turns a request for a grant or a tool into an order for the monitor. What the policy refuses is
 * refused here already, with its explanation. The monitor judges the order again.
 */
#pragma once

#include "lib/proto/operation.h"

/* Returns 1 with the order, or 0 if the policy allows it already. Sets the allocated *text. */
int order_grant(const struct request *request, const char *word, shipped_reader *shipped,
		struct request_order *order, char **text, struct error *err);

int order_tool(const struct request *request, const struct strings *words,
	       struct request_order *order, struct error *err);
