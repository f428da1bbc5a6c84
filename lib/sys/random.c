#include "lib/sys/random.h"

#include <inttypes.h>
#include <stdint.h>
#include <sys/random.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"

char *random_hex(int digits)
{
	uint64_t bits[2];

	if (getrandom(bits, sizeof(bits), 0) != sizeof(bits))
		return NULL;

	AUTO_FREE char *all = xformat("%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
	return xformat("%.*s", digits, all);
}
