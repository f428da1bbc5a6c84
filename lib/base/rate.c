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
