#include "libexec/warden/ration.h"

bool rate_take(struct rate *rate, uint64_t cost, uint64_t burst, uint64_t now)
{
	const bool fits = rate_wait(rate, 0, now) + cost <= burst;

	rate_charge(rate, fits ? cost : 0, now);
	return fits;
}
