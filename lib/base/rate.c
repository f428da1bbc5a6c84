#include "lib/base/rate.h"

#include <sys/param.h>

void rate_charge(struct rate *rate, uint64_t cost, uint64_t now)
{
	rate->paid_us = MAX(rate->paid_us, now) + cost;
}

uint64_t rate_wait(const struct rate *rate, uint64_t burst, uint64_t now)
{
	return rate->paid_us > now + burst ? rate->paid_us - now - burst : 0;
}

bool rate_take(struct rate *rate, uint64_t cost, uint64_t burst, uint64_t now)
{
	const bool fits = rate_wait(rate, 0, now) + cost <= burst;

	rate_charge(rate, fits ? cost : 0, now);
	return fits;
}
