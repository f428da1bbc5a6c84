/*
 * The one rate limiter. Each use costs some time, and a rate remembers when all that was used will
 * be paid off. A burst is how far that moment may lie ahead. Times are in microseconds.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct rate {
	uint64_t paid_us;
};

void rate_charge(struct rate *rate, uint64_t cost, uint64_t now);

/* How long it takes until the debt is within the burst again. */
uint64_t rate_wait(const struct rate *rate, uint64_t burst, uint64_t now);
