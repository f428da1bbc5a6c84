/* How much of the log each account may fill, for each class of event apart. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/json.h"
#include "lib/base/rate.h"

/*
 * Charges the event, and returns whether it is to be written; otherwise it is counted. What must
 * never be left out is written on credit. Sets *counts to an object of counts when those are due.
 */
bool budget_admit(const json_t *event, json_t **counts);

/*
 * How long it takes until the event's class is out of debt. Whatever causes such events must wait.
 */
uint64_t budget_wait_ms(const char *account, const char *event);

#define BUDGET_VERSION 3
#define BUDGET_CLASSES 10
#define DESTINATIONS 256

/*
 * Each class has its own budget, and what admins do has none. Events that are `kept` are never left
 * out. Their cause is slowed instead, or they follow from an event whose cause is slowed.
 */
extern const struct budget_class {
	const char *name;
	const char *kept, *counted;
	unsigned weight;
} budget_classes[BUDGET_CLASSES];

/* An account's file. */
struct budget {
	uint64_t version;
	uint64_t summed_ms;
	struct {
		struct rate rate;
		uint64_t counted,
			total; /* the second since boot, whether they were written or not */
	} of[BUDGET_CLASSES];
	/* Digests of the destinations that have been logged in this flood, as a ring. */
	uint8_t destinations[DESTINATIONS][8];
	uint64_t destination_count;
};

int budget_open(const char *account);
struct budget budget_read(int fd);
