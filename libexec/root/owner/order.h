/*
 * What an owner may ask for. Pure. An order is the words
 *
 *   [--colour] COMMAND [--OPTION[=VALUE]...] -- [OPERAND...]
 *
 * which leave the option parser of the command no room for another reading.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "lib/base/error.h"

#define ORDER_MAX ((size_t)128 * 1024)

enum {
	CHANGES = 1 << 0, /* not while an admin or an alert has stopped the agent */
	STREAMS = 1 << 1, /* it gets her stdin and stdout, and holds no lock while it uses them */
	READS_KEYS = 1 << 2,
};

struct order {
	char *const *words; /* from the command on */
	const char *agent;  /* that must be hers, or NULL */
	unsigned flags;
	bool colour, purges;
	size_t size; /* of all the words */
};

/* `words` ends with NULL. */
int order_check(char *const *words, struct order *order, struct error *err);
