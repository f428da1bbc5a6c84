/* An entry of `alert`: so many events of a kind within a time, and what then happens. Pure. */
#pragma once

#include <stdint.h>

#include "lib/policy/value.h"

#define ALERT_COUNT_MAX 100000

enum alert_action { ALERT_LOG, ALERT_FREEZE, ALERT_KILL };

struct alert {
	const char *kind; /* static */
	uint64_t count, seconds;
	enum alert_action action;
};

/* "KIND COUNT in TIME ACTION", or with "COUNT/TIME". */
int alert_parse(const char *text, struct alert *alert, struct error *err);

/* Stores it in its normal form. */
int parse_alert(const char *text, struct value *value, struct error *err);
