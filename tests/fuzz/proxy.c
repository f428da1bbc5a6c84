/* A proxy's header lies within the bytes, and ends a line. */
#include <stdlib.h>

#include "libexec/broker/wire_proxy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	unsigned status;
	const ssize_t header = proxy_parse(data, size, &status);

	if (header > 0 && ((size_t)header > size || data[header - 1] != '\n' || status > 999))
		abort();
	return 0;
}
